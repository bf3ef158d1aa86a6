"""Why a kernel was compiled again, and whether the same machine code came out."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from irlens_tui.analysis.gpu.compiled import CompiledKernel
from irlens_tui.analysis.gpu.line_costs import machine_stages
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.model.problem import TraceError
from irlens_tui.model.progress import with_progress
from irlens_tui.model.records import Kernel
from irlens_tui.model.stack import Frame
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

SAME_CODE = "same code"
"""The subject of an `Unknown`, for a compilation whose machine code cannot be read."""
_EARLIER_COMPARED = 64
"""A reason is sought among this many compilations before it, which keeps a family of thousands quick."""

Differences = Mapping[str, tuple[str | None, str | None]]
"""The old and the new value of each argument or option that differs."""


class Compilation(NamedTuple):
    entry: Entry
    figures: Kernel
    place: Frame | None
    reason: str | None
    """What set it apart from the earlier compilation that is most like it."""
    same_code_as: Entry | None
    """The first compilation that gave the same machine code."""
    needless_differences: Differences
    """What set it apart from the nearest of those with the same machine code."""


class _Facts(NamedTuple):
    entry: Entry
    traits: Mapping[str, str]
    source: str | None


def families(workspace: Workspace, kernels: Sequence[Entry]) -> list[list[Entry]]:
    """Group the compilations of one function. Generated kernels of one name come from different files."""
    grouped: defaultdict[Hashable, list[Entry]] = defaultdict(list)
    for entry in kernels:
        figures = workspace.facts.kernels[entry.node.key]
        grouped[entry.parent, figures.name, figures.source_key].append(entry)
    return list(grouped.values())


def compilations_of(
    workspace: Workspace, family: Sequence[Entry], unknowns: Unknowns
) -> Iterator[Compilation]:
    """Describe the compilations of one function, in the order in which they were recorded."""
    earlier: list[_Facts] = []
    by_code: defaultdict[Hashable, list[_Facts]] = defaultdict(list)
    for entry in with_progress(family, "compilations"):
        kernel = CompiledKernel(workspace, entry)
        place = source = None
        twins: list[_Facts] = []
        try:
            if kernel.has_stage("python"):
                python = kernel.text("python")
                place = Frame(python.path, python.first_line, kernel.figures.name)
                source = python.content
            if len(family) > 1:
                twins = by_code[_fingerprint(kernel)]
        except TraceError as error:
            unknowns.add(SAME_CODE, str(error))
        facts = _Facts(entry, entry.node.traits() if entry.node.traits else {}, source)
        same_code_as = twins[0].entry if twins else None
        yield Compilation(
            entry,
            kernel.figures,
            place,
            _reason(facts, earlier),
            same_code_as,
            _fewest_differences(facts, twins),
        )
        twins.append(facts)
        earlier.append(facts)


def _fingerprint(kernel: CompiledKernel) -> Hashable:
    """Hash the last machine code that was recorded, without its comments and source locations."""
    code = kernel.document(machine_stages(kernel)[-1])
    lines = (code.dialect.clean(each.text) for each in code.statements if each.key is not None)
    digest = hashlib.blake2b("\n".join(lines).encode(errors="replace")).digest()
    return kernel.figures.arch, kernel.figures.num_warps, kernel.figures.shared_bytes, digest


def _fewest_differences(facts: _Facts, earlier: Sequence[_Facts]) -> Differences:
    def differences(old: Mapping[str, str]) -> Differences:
        values = {name: (old.get(name), facts.traits.get(name)) for name in (*old, *facts.traits)}
        return {name: pair for name, pair in values.items() if pair[0] != pair[1]}

    latest_first = reversed(earlier[-_EARLIER_COMPARED:])
    return min((differences(other.traits) for other in latest_first), key=len, default={})


def _reason(facts: _Facts, earlier: Sequence[_Facts]) -> str | None:
    if not earlier:
        return None
    alike = [other for other in earlier[-_EARLIER_COMPARED:] if other.source == facts.source]
    if not alike:
        return "its source changed" if facts.source and earlier[-1].source else None
    differences = _fewest_differences(facts, alike)
    return (
        ", ".join(f"{name}: {old or '–'} → {new or '–'}" for name, (old, new) in differences.items()) or None
    )
