"""Ties a profile's ops to the compile or the HLO line that they ran, in a trace of the same run."""

from collections import defaultdict
from collections.abc import Iterable

from irlens_tui.diff.document import Document
from irlens_tui.model.problem import TraceError
from irlens_tui.model.records import Compiled
from irlens_tui.workspace.pairing import lone_rank
from irlens_tui.workspace.tree import Entry, Tree

TracePlace = tuple[Entry, int | None]
"""With a line from 0, for an instruction."""


def places_of(tree: Tree, wanted: Iterable[Compiled]) -> dict[Compiled, TracePlace]:
    by_text: defaultdict[tuple[str, str], list[Compiled]] = defaultdict(list)
    for compiled in wanted:
        by_text[compiled.container, compiled.step].append(compiled)
    tops = {entry.id.rpartition("/")[2]: entry for entry in (lone_rank(tree.root) or tree.root).children}
    places: dict[Compiled, TracePlace] = {}
    for (name, step), own in by_text.items():
        # With a second one of that name, nothing says which of them ran.
        container = None if f"{name}~2" in tops else tops.get(name)
        if container and not step:
            places |= dict.fromkeys(own, (container, None))
        elif container:
            entry = next((child for child in tree.children(container) if child.node.name == step), None)
            places |= _instructions(entry, own) if entry else {}
    return places


def _instructions(entry: Entry, wanted: list[Compiled]) -> dict[Compiled, TracePlace]:
    """None at all unless the text has every one: it would be from another run with the same numbering."""
    try:
        statements = Document(entry.node.text()).statements if entry.node.text else []
    except TraceError:  # Opening that step says why.
        return {}
    lines = {name.lstrip("%"): statement.line for statement in statements for name in statement.defs[:1]}
    if not all(compiled.value in lines for compiled in wanted):
        return {}
    return {compiled: (entry, lines[compiled.value]) for compiled in wanted}
