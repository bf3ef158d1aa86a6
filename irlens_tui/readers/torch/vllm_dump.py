"""One rank's VLLM_DEBUG_DUMP_PATH folder: for each compiled function, its chains of passes."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial

from irlens_tui.model.node import Item, Node, StepInput
from irlens_tui.model.problem import Problem, TraceError
from irlens_tui.readers.torch import notes
from irlens_tui.readers.torch.files import artifact_node, graph_text, kernel_items
from irlens_tui.readers.torch.vllm_chains import GraphFile, PassRun, chains, pass_runs
from irlens_tui.storage.source import Source

_PASS_FILE = re.compile(
    r"post_grad\.(?:(?P<number>\d{1,9})\.)?(?P<name>.+)\.(?P<side>before|after)\.(?P<count>\d{1,9})"
)
"""`post_grad.3.FusionPass.before.0`"""
_CODE_FILE = re.compile(r"kernel_\d+")
_OTHER = "vllm_dump"


def batches(folder: str, files: Mapping[str, Source], rank: Hashable, replica: int) -> Iterator[list[Item]]:
    by_function: defaultdict[str, dict[str, Source]] = defaultdict(dict)
    for name, source in files.items():
        stem = name.removesuffix(".py")
        function, _, rest = stem.partition(".")
        is_compiled_function = function.startswith("__compiled_fn_") and bool(rest)
        by_function[function if is_compiled_function else _OTHER][rest if is_compiled_function else stem] = (
            source
        )
    others = by_function.pop(_OTHER, {})
    parent = ("vllm replica", folder) if replica else rank
    if replica:
        yield [Node(parent, rank, f"dp_{replica}", order=replica, family="replica")]
    for function, own_files in by_function.items():
        key = ("vllm dump", folder, function)
        chained = {name: match for name in own_files if (match := _PASS_FILE.fullmatch(name))}
        children = partial(_chain_nodes, key, {own_files[name]: match for name, match in chained.items()})
        yield [
            Node(
                key,
                parent,
                function,
                identity=("vllm function",),
                details=lambda: {"folder": folder},
                children=children,
            ),
            *_artifacts(
                key, "artifacts", {name: file for name, file in own_files.items() if name not in chained}
            ),
        ]
        for name in filter(_CODE_FILE.fullmatch, own_files):
            yield list(kernel_items(own_files[name], key))
    yield list(_artifacts(parent, _OTHER, others, folder))


def _artifacts(parent: Hashable, group: str, files: Mapping[str, Source], owner: str = "") -> Iterator[Node]:
    key = (parent, group, owner)
    if files:
        yield Node(key, parent, group, order=2)
    yield from (artifact_node(source, key, name) for name, source in files.items())


def _chain_nodes(parent: Hashable, files: Mapping[Source, re.Match[str]]) -> Iterator[Item]:
    sides: defaultdict[tuple[int | None, str], dict[str, list[GraphFile]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for source, match in sorted(files.items(), key=lambda file: int(file[1]["count"])):
        position = int(match["number"]) if match["number"] else None
        try:
            sides[position, match["name"]][match["side"]].append(GraphFile.of(source))
        except TraceError as error:
            yield Problem("", str(error))
    runs = [
        run
        for which, by_side in sides.items()
        for run in pass_runs(*which, by_side["before"], by_side["after"])
    ]
    for number, chain in enumerate(chains(runs), 1):
        yield from _chain(parent, "chain", number, chain)
    for number, run in enumerate((run for run in runs if run.number is None), 1):
        yield from _chain(parent, "pre_grad", number, [run])


def _chain(parent: Hashable, family: str, number: int, runs: Sequence[PassRun]) -> Iterator[Node]:
    key = (parent, family, number)
    failed = runs[-1].after is None
    yield Node(
        key,
        parent,
        f"{family} {number}",
        note=notes.CHAIN,
        family=family,
        marks=("unfinished",) if failed else (),
    )
    base: Hashable | None = None
    if before := runs[0].before:
        base = (key, "before")
        yield Node(
            base,
            key,
            "before",
            "step",
            text=partial(graph_text, before.source),
            details=partial(_files, before),
        )
    for position, run in enumerate(runs):
        numbered = [run.name] if run.number is None else [str(run.number), run.name]
        yield Node(
            (key, position),
            key,
            run.name,
            "step",
            slug=".".join(numbered),
            label=" ".join(numbered),
            note=_note(run, has_base=base is not None),
            text=partial(graph_text, run.after.source) if run.after else None,
            input=StepInput(base),
            details=partial(_files, run.before, run.after),
        )
        base = (key, position)


def _note(run: PassRun, has_base: bool) -> str:
    if run.after is None:
        return notes.NO_AFTER
    if not has_base:
        return notes.NO_BEFORE
    return notes.INFERRED if run.inferred else ""


def _files(before: GraphFile | None, after: GraphFile | None = None) -> dict[str, object]:
    return {side: dump.source.path for side, dump in (("before", before), ("after", after)) if dump}
