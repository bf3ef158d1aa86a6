"""The inputs of a Dynamo graph. They are listed in order of first use, so only a name says which is which."""

import re
from dataclasses import replace

from irlens_tui.ir.parsed import Parsed

DYNAMO_INPUT = ("L_", "G_")
_PATH = re.compile(r"^G_.*|^L_self_.*|_(?:modules|parameters|buffers)_.*|(?:_\d+)+_$")
"""What is more than a local's name: a global, an attribute (`L_net_modules_fc1_…`), an index (`L_xs_0_`)."""


def input_path(name: str) -> str:
    """Return the part of an input's name that belongs in its key, as no renaming of a local changes it."""
    path = _PATH.search(name) if name.startswith(DYNAMO_INPUT) else None
    return f" {path[0]}" if path else ""


def dynamo_inputs(parsed: Parsed) -> dict[int, str]:
    """Return the names of the inputs that Dynamo named, by their statements."""
    return {
        index: statement.defs[0]
        for index, statement in enumerate(parsed.statements)
        if statement.op == "placeholder" and statement.defs[0].startswith(DYNAMO_INPUT)
    }


def with_shared_inputs_named(parsed: Parsed, other: Parsed) -> Parsed:
    """Put the name of each input that both graphs have into its key, so that it is its own partner."""
    inputs = dynamo_inputs(parsed)
    shared = set(inputs.values()).intersection(dynamo_inputs(other).values())
    if not shared:
        return parsed
    statements = list(parsed.statements)
    for index, name in inputs.items():
        if name in shared:
            statements[index] = replace(statements[index], key=f"{statements[index].key} {name}")
    return replace(parsed, statements=statements)
