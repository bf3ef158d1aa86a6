"""A kernel's launches: what varied, what did not, and who launched it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from irlens_tui.analysis import launches
from irlens_tui.analysis.launches import MAX_INCIDENTAL, STACK, FieldValue, LaunchSummary
from irlens_tui.model.wording import plural
from irlens_tui.report.page import Section, Target, paragraph
from irlens_tui.views.columns import variant_label
from irlens_tui.views.details import field_sections
from irlens_tui.views.inspector.launch import LaunchChoice, NumberedLaunch, inspect_launch
from irlens_tui.views.launch_table import NO_LAUNCHES, launch_table, launch_value
from irlens_tui.views.stacks import stack_section
from irlens_tui.views.targets import Listing
from irlens_tui.views.view import Request, View
from irlens_tui.workspace.labels import Labels
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_ReadLaunches = Callable[[], Iterator[NumberedLaunch]]

_VALUES_INLINE = 4
_MAX_VARIANTS = 64
"""With more variants than this under one name, the launches of the current one are shown alone."""
_TWO_RUNS = "The kernel table compares launch counts. Open one run alone to see its launches."
_ELSEWHERE = "No launches here. Choose a kernel that has some, in the tree or the kernel table."


def _kernel_of(workspace: Workspace, entry: Entry) -> Entry | None:
    """Return the variant at or above an entry, or else the kernel whose variants have launches."""
    launched = workspace.facts.launch_counts
    lineage = entry.lineage()[::-1]
    names = (e for e in lineage if any(child.node.key in launched for child in e.children[:_MAX_VARIANTS]))
    return next((above for above in lineage if above.node.key in launched), next(names, None))


def _sections(workspace: Workspace, request: Request) -> Iterator[Section]:
    kernel = request.entry
    kernels = []
    if kernel:
        is_variant = kernel.node.key in workspace.facts.launch_counts
        kernels = launches.launched_kernels(workspace, kernel.parent if is_variant else kernel)
    if len(kernels) > _MAX_VARIANTS:
        kernels = [other for other in kernels if other is kernel]
    if workspace.has_two_runs:
        yield paragraph(_TWO_RUNS, "faint")
    elif not kernels:
        yield paragraph(
            _ELSEWHERE if workspace.facts.launch_counts else NO_LAUNCHES.explain(workspace), "faint"
        )
    else:
        labels = Labels()
        for at, summary in enumerate(launches.summarise_launches(workspace, kernels, request.benchmarks)):
            chosen = [summary.entry] if summary.entry and summary.entry in kernels else kernels
            read = partial(_numbered_launches, workspace, chosen, request.benchmarks)
            below = _summary(summary, read)
            yield Section(_heading(summary, labels), list(below) if summary.launches else (), open=at == 0)


def _heading(summary: LaunchSummary, labels: Labels) -> list[tuple[str, str]]:
    if summary.hash:
        which = variant_label(labels, summary.entry)
    else:
        which = "all variants" if summary.entry and summary.entry.children else "no hash"
    counts = plural(summary.seen - summary.benchmarks, "launch")
    if summary.benchmarks:
        counts += f" and {plural(summary.benchmarks, 'benchmark')}"
    if summary.launches < summary.seen:
        counts += " (hidden: x shows them)"
    return [(f"{summary.name}  {which}", "title"), (f"  {counts}", "faint")]


def _summary(summary: LaunchSummary, read: _ReadLaunches) -> Iterator[Section]:
    varying = {name: values for name, values in summary.varying().items() if name != STACK}
    for name in sorted(varying, key=lambda name: name.count("metadata")):
        yield _field(summary, name, varying[name], read)
    if not varying and summary.launches > 1:
        yield paragraph("All launches are alike", "faint")
    constant = summary.constant()
    count = (f"  {plural(len(constant), 'field')}", "faint")
    yield Section([("The same in all launches", "title"), count], field_sections(constant))
    incidental = {name: _distinct(values) for name, values in summary.incidental.items()}
    yield Section([("Pointers and times", "title")], field_sections(incidental))
    yield from (stack_section(stack, open=False) for stack in summary.stacks())
    advice = ("  enter on one shows how it differs from the others", "faint")
    each = Listing(f"Launches of {summary.name}", partial(_each_launch, summary, read), "None.")
    yield Section([("Each launch…", "title"), advice], target=each)


def _distinct(values: set[str]) -> str:
    if len(values) == 1:
        return next(iter(values))
    return f"{len(values)}{'+' if len(values) >= MAX_INCIDENTAL else ''} distinct values"


def _numbered_launches(
    workspace: Workspace, kernels: Sequence[Entry], benchmarks: bool
) -> Iterator[NumberedLaunch]:
    for number, launch in enumerate(launches.launches_of(workspace, kernels)):
        if benchmarks or not launch.benchmark:
            yield NumberedLaunch(number, launch)


def _inspection(summary: LaunchSummary, number: int, read: _ReadLaunches) -> Target | None:
    return inspect_launch(LaunchChoice(summary.entry, number, read)) if summary.entry else None


def _field(summary: LaunchSummary, name: str, values: Sequence[FieldValue], read: _ReadLaunches) -> Section:
    rows = []
    for value in values:
        ranges = [f"{first}-{last}" if last > first else str(first) for first, last in value.ranges]
        if sum(last - first + 1 for first, last in value.ranges) < value.count:
            ranges.append("…")
        parts = [
            (launch_value(value.value), ""),
            (f"  {'launch' if value.count == 1 else 'launches'} {', '.join(ranges)}", "faint"),
            (f" ({value.count:,} in all)" if value.count > 1 else "", "faint"),
        ]
        rows.append(Section(parts, target=_inspection(summary, value.ranges[0][0], read)))
    inline = "   ".join(f"{launch_value(v.value)[:40]} ×{v.count}" for v in values[:_VALUES_INLINE])
    more = f"   … {len(values)} values" if len(values) > _VALUES_INLINE else ""
    return Section([(f"{name}  ", "accent"), (inline, ""), (more, "faint")], rows)


def _each_launch(summary: LaunchSummary, read: _ReadLaunches) -> Iterator[Section]:
    names = [name for name in summary.varying() if name != STACK][:8]
    for number, launch in read():
        values = "  ".join(
            f"{'.'.join(name.split('.')[-2:])}={launch_value(launch.fields.get(name))[:24]}" for name in names
        )
        kind = " (benchmark)" if launch.benchmark else ""
        parts = [(f"launch {number}", "title"), (kind, "faint"), (f"  {values}", "")]
        yield Section(parts, target=_inspection(summary, number, read))


VIEW = View(launch_table, sections=_sections, subject=_kernel_of)
