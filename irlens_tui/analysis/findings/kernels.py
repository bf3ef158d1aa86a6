"""Runs the kernel rules on each compiled kernel. A new rule is a module in `kernel_rules` and a line here."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from irlens_tui.analysis.findings.finding import Evidence, Finding
from irlens_tui.analysis.findings.kernel_rules import (
    fp64,
    layout_conversion,
    narrow_access,
    not_pipelined,
    overlap,
    shared_memory,
    spills,
    tensor_cores,
    uncoalesced,
)
from irlens_tui.analysis.findings.kernel_rules.fault import Fault
from irlens_tui.analysis.gpu.compiled import CompiledKernel
from irlens_tui.analysis.unknowns import Unknown
from irlens_tui.model.problem import TraceError
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

RULES: Mapping[str, Callable[[CompiledKernel], Iterable[Fault]]] = {
    "shared-memory-limit": shared_memory.check,
    "narrow-access": narrow_access.check,
    "uncoalesced": uncoalesced.check,
    "no-tensor-cores": tensor_cores.check_no_tensor_cores,
    "older-mma": tensor_cores.check_older_mma,
    "not-pipelined": not_pipelined.check,
    "warp-specialize-ignored": overlap.check_warp_specialize,
    "serialised-wgmma": overlap.check_serialised_wgmma,
    "layout-conversion-in-loop": layout_conversion.check,
    "spills": spills.check,
    "fp64": fp64.check,
}


def examine(workspace: Workspace, entry: Entry) -> Iterator[Finding | Unknown]:
    kernel = CompiledKernel(workspace, entry)
    for rule, check in RULES.items():
        try:
            faults = list(check(kernel))
        except TraceError as error:
            yield Unknown(entry, rule, str(error))
        else:
            yield from (_finding(kernel, rule, fault) for fault in faults)


def _finding(kernel: CompiledKernel, rule: str, fault: Fault) -> Finding:
    name = kernel.figures.name
    place = fault.place
    evidence = tuple(Evidence(kernel.stages[stage].key, line) for stage, line in fault.evidence)
    return Finding(
        kernel.entry,
        name,
        rule,
        message=f"{place.file_and_line} {fault.says}" if place else f"{name} {fault.says}",
        file=place.file if place else None,
        line=place.line if place else None,
        cause=fault.cause,
        estimated=fault.estimated,
        evidence=evidence,
        severity=fault.severity,
    )
