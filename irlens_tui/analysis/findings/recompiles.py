"""The rule `needless-recompiles`: a kernel that was compiled again, to machine code that it already had."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from irlens_tui.analysis.findings.autotuned import has_lost
from irlens_tui.analysis.findings.finding import Evidence, Finder, Finding
from irlens_tui.analysis.gpu.subjects import compiled_kernels, has_compiled_kernels, kernel_around
from irlens_tui.analysis.unknowns import Unknown, Unknowns
from irlens_tui.model.node import KERNEL_OPTIONS, VARIANT
from irlens_tui.model.wording import listed, plural
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from irlens_tui.analysis.gpu.recompiles import Compilation

_RULE = "needless-recompiles"
_MAJOR_COUNT = 3
"""One or two come with any integer argument, for the value 1 and for a multiple of 16."""
_ARGUMENT_TYPE = re.compile(r"\*|[iu]\d+\b")
"""The start of a trait such as `*f16/16` or `i32`. Any other value is that of a constant."""


def _kernels_with_variants(workspace: Workspace, top: Entry | None) -> list[Entry]:
    variants = (kernel for kernel in compiled_kernels(workspace, top) if kernel.node.family == VARIANT)
    groups = dict.fromkeys(variant.parent for variant in variants)
    return [group for group in groups if group and group.parent and len(group.children) > 1]


def _examine(workspace: Workspace, group: Entry) -> Iterator[Finding | Unknown]:
    from irlens_tui.analysis.gpu.recompiles import compilations_of, families  # They would slow the start.

    unknowns = Unknowns()
    kernels = [child for child in group.children if kernel_around(workspace, child) is child]
    for family in families(workspace, kernels):
        compilations = list(compilations_of(workspace, family, unknowns))
        if any(each.same_code_as for each in compilations):
            yield _finding(workspace, group, compilations)
    yield from (Unknown(group, _RULE, unknown.reason) for unknown in unknowns.items)


def _finding(workspace: Workspace, group: Entry, compilations: Sequence["Compilation"]) -> Finding:
    first = compilations[0]
    needless = [each for each in compilations if each.same_code_as]
    untuned = [each for each in needless if not has_lost(workspace, each.entry)]
    cause = tuple(dict.fromkeys(name for each in needless for name in each.needless_differences))
    programs = plural(len(compilations) - len(needless), "distinct program")
    message = f"{first.figures.name} has {len(compilations):,} compiles and {programs}"
    if cause:
        names = listed([f"`{name}`" for name in cause])
        message += f", because of {names}. Try: {_advice(needless, bool(untuned))}."
    else:
        message += ". What set them apart was not recorded."
    avoidable = sum(not KERNEL_OPTIONS.issuperset(each.needless_differences) for each in untuned)
    return Finding(
        group,
        first.figures.name,
        _RULE,
        message,
        first.place.file if first.place else None,
        first.place.line if first.place else None,
        cause,
        evidence=(Evidence(needless[0].entry.node.key),),
        severity="major" if avoidable >= _MAJOR_COUNT else "minor",
    )


def _advice(needless: Sequence["Compilation"], were_run: bool) -> str:
    if not were_run:
        return "fewer autotune configs"
    advice: dict[str, None] = {}
    for compilation in needless:
        for name, values in compilation.needless_differences.items():
            types = [value.partition("/")[0] for value in values if value and _ARGUMENT_TYPE.match(value)]
            if name in KERNEL_OPTIONS or (len(set(types)) > 1 and all(each[0] == "*" for each in types)):
                advice[f"always the same `{name}`"] = None
            elif types:
                advice[f"do_not_specialize for `{name}`"] = None
            else:
                advice[f"a plain argument in place of the constexpr `{name}`, or fewer values for it"] = None
    return "; ".join(advice)


FINDER = Finder(has_compiled_kernels, _examine, _kernels_with_variants, looks_below=False)
