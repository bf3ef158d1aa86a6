"""The inputs of a Dynamo graph. They are listed in order of first use, so only a name says which is which."""

import re
from dataclasses import replace
from functools import lru_cache

from irlens_tui.ir.module_path import ModulePath
from irlens_tui.ir.parsed import Parsed

DYNAMO_INPUT = ("L_", "G_")
_PATH = re.compile(r"^G_.*|^L_self_.*|_(?:modules|parameters|buffers)_.*|(?:_\d+)+_$")
"""What is more than a local's name: a global, an attribute (`L_net_modules_fc1_…`), an index (`L_xs_0_`)."""
_STEP_INTO_MODULE = re.compile(r"_(?:modules|parameters|buffers)_")
_MODEL_ITSELF = re.compile(r"self|args_0|fn|mod")
"""What the model is called in its `forward`, and in the wrappers that decorate it."""
_INDEX_AND_ATTRIBUTE = re.compile(r"(\d+)_(.+)")
_TRACED_INPUT = re.compile(r"arg(\d{1,9})_1|primals_([1-9]\d{0,8})")


@lru_cache(maxsize=4096)  # Each stage of a graph has the same inputs.
def model_path(name: str) -> ModulePath:
    """Read `L_self_modules_layers_modules_3_parameters_weight_` as `layers`, `3`, `weight`.

    A piece of a graph that was split has such names in lower case. Any other name gives the empty path.
    """
    if not name.upper().startswith(DYNAMO_INPUT):
        return ()
    path = _STEP_INTO_MODULE.split(name[len("L_") :].removesuffix("_"))
    if len(path) == 1:
        return tuple(path) if name.startswith(DYNAMO_INPUT) else ()
    if plain_attribute := _INDEX_AND_ATTRIBUTE.fullmatch(path[-1]):  # It is neither parameter nor buffer.
        path[-1:] = plain_attribute.groups()
    if _MODEL_ITSELF.fullmatch(path[0]):
        del path[0]
    return tuple(path)


def traced_position(name: str) -> int | None:
    """Say which of Dynamo's inputs, from 0, AOTAutograd calls `arg7_1` or `primals_8`."""
    numbered = _TRACED_INPUT.fullmatch(name)
    if numbered is None:
        return None
    if numbered[1]:
        return int(numbered[1])
    return int(numbered[2]) - 1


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
