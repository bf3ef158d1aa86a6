"""The folder of INDUCTOR_LOG_URL_FOR_GRAPH_XFORM: the graph before and after each pass that changed it."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from irlens_tui.model.node import Item, Node, StepInput
from irlens_tui.model.problem import Problem, TraceError
from irlens_tui.model.text import Text
from irlens_tui.readers.base import decode
from irlens_tui.readers.torch import notes
from irlens_tui.readers.torch.dot_graph import fx_text
from irlens_tui.readers.torch.files import file_key
from irlens_tui.readers.torch.names import PASS_GRAPH
from irlens_tui.storage.source import Source

_PRESENTATION = re.compile(rb"\Adigraph .*|fillcolor=\w+")


class _Graph(NamedTuple):
    source: Source
    fingerprint: int
    """Equal for equal graphs, whichever pass drew them."""
    lines: int


class _Pass(NamedTuple):
    name: str
    before: _Graph | None
    after: _Graph | None


def batches(folder: str, files: Mapping[str, Source]) -> Iterator[list[Item]]:
    key = ("inductor passes", folder)
    yield [Node(key, None, "inductor_passes", note=notes.DRAWN_GRAPH, details=lambda: {"folder": folder})]
    numbered: defaultdict[int, dict[str, dict[str, Source]]] = defaultdict(lambda: defaultdict(dict))
    for source in files.values():
        if name := PASS_GRAPH.fullmatch(source.name):
            digits, title, side = name.groups()
            numbered[int(digits)][title][side] = source
    outputs: dict[int, Hashable] = {}
    """By fingerprint, the latest step that gave this graph."""
    for number in sorted(numbered):
        try:
            passes = _distinct_passes(numbered[number])
        except TraceError as error:
            yield [Problem("", str(error))]
            continue
        for position, pass_run in enumerate(passes):
            note = notes.OUTER_PASS if position else notes.DRAWN_GRAPH
            yield list(_steps(key, number, pass_run, outputs, note))


def _distinct_passes(files: Mapping[str, Mapping[str, Source]]) -> list[_Pass]:
    """List the passes that share a number, as they do if one ran inside the other.

    Passes that made the same change become one step.
    """
    passes: dict[tuple[int | None, ...], _Pass] = {}
    for name, sides in sorted(files.items()):
        before = _graph(sides.get("input"))
        after = _graph(sides.get("output"))
        change = tuple(graph and graph.fingerprint for graph in (before, after))
        passes[change] = _Pass(f"{passes[change].name}+{name}" if change in passes else name, before, after)
    return sorted(passes.values(), key=_growth)


def _growth(pass_run: _Pass) -> int:
    """Count the lines that a pass added or removed. An inner pass most likely changed fewer."""
    return abs(pass_run.after.lines - pass_run.before.lines) if pass_run.before and pass_run.after else 0


def _graph(source: Source | None) -> _Graph | None:
    if source is None:
        return None
    data = source.read_all()
    return _Graph(source, hash(_PRESENTATION.sub(b"", data)), data.count(b"\n"))


def _steps(
    parent: Hashable, number: int, pass_run: _Pass, outputs: dict[int, Hashable], note: str
) -> Iterator[Node]:
    name, before, after = pass_run
    base = outputs.get(before.fingerprint) if before else None
    if before and base is None:
        base = outputs[before.fingerprint] = file_key(before.source)
        start = _step(parent, number, "input", before)
        yield start._replace(note=notes.PASS_INPUT if after else notes.NO_AFTER)
    if after:
        outputs[after.fingerprint] = file_key(after.source)
        yield _step(parent, number, name, after)._replace(
            input=StepInput(base), note=note if before else notes.NO_BEFORE
        )


def _step(parent: Hashable, number: int, name: str, graph: _Graph) -> Node:
    return Node(
        file_key(graph.source),
        parent,
        name,
        "step",
        slug=f"{number}_{name}",
        label=f"{number} {name}",
        order=number,
        text=partial(_text, graph.source),
    )


def _text(source: Source) -> Text:
    return fx_text(decode(source.read_all()))
