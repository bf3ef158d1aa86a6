"""Where each GPU's time went, in each step: the split, and what is behind each of its parts."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from irlens_tui.analysis.gpu_time import TimedGpu, percent, straggler_among, timed_gpus
from irlens_tui.model.gpu_time import Gap, GpuTime, Part, Split
from irlens_tui.model.wording import duration, size
from irlens_tui.report.page import Parts, Section, paragraph, text_line, titled
from irlens_tui.report.table import Column, Table, plain_lines, shorten
from irlens_tui.terminal.safe_text import safe
from irlens_tui.views.columns import RECORDING
from irlens_tui.views.table_sections import HEADLINE_ROWS, more_in_tab
from irlens_tui.views.targets import OpenTab, TableRow
from irlens_tui.views.view import Missing, Request, View
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_BAR_CELLS = 16
_LOOKS: Mapping[Part, tuple[str, str]] = {
    "compute": ("█", "plus"),
    "communication": ("▓", "accent"),
    "copy": ("▒", "warning"),
    "idle": ("░", "faint"),
}
"""Each part's character and colour. The characters alone tell them apart."""
_LEGEND: Parts = [
    (f"{_LOOKS['compute'][0]} compute  ", _LOOKS["compute"][1]),
    (f"{_LOOKS['communication'][0]} communication not hidden  ", _LOOKS["communication"][1]),
    (f"{_LOOKS['copy'][0]} copies not hidden  ", _LOOKS["copy"][1]),
    (f"{_LOOKS['idle'][0]} idle", _LOOKS["idle"][1]),
]
_STEPS_AT_TOP = 8
"""More would push the causes off the screen, so they are listed last."""
_PHASES_SHOWN = 5
_GAPS_SHOWN = 3
_NAME_COLUMNS = 36
_EMPTY = Missing(
    "No GPU's time can be split here: that takes a profile with the start and end of each GPU kernel.",
    {"PyTorch": "torch.profiler records them with CUDA activity."},
)


class StepRow(NamedTuple):
    gpu: TimedGpu
    step: int | None
    """None for the whole recording."""
    split: Split

    @property
    def recording(self) -> str | None:
        return self.gpu.recording


def stacked_bar(split: Split) -> Parts:
    """Draw the parts side by side. The cells that rounding down leaves over go to the nearest claims."""
    if not split.wall_us:
        return []
    exact = {part: _BAR_CELLS * time / split.wall_us for part, time in split.parts.items()}
    cells = {part: int(width) for part, width in exact.items()}
    for part in sorted(exact, key=lambda part: cells[part] - exact[part])[: _BAR_CELLS - sum(cells.values())]:
        cells[part] += 1
    return [(_LOOKS[part][0] * count, _LOOKS[part][1]) for part, count in cells.items()]


def _bar_text(split: Split) -> str:
    return "".join(cells for cells, _ in stacked_bar(split))


def _share(part: Part, row: StepRow) -> float | None:
    return 100 * row.split.parts[part] / row.split.wall_us if row.split.wall_us else None


def _split_table(gpus: Sequence[TimedGpu], with_steps: bool = True) -> Table:
    rows = []
    for gpu in gpus:
        rows.append(StepRow(gpu, None, gpu.time.whole))
        rows += [StepRow(gpu, step, split) for step, split in gpu.time.steps if with_steps]
    has_steps = any(row.step is not None for row in rows)
    titles: Mapping[Part, str] = {
        "compute": "compute",
        "communication": "comm",
        "copy": "copy",
        "idle": "idle",
    }
    columns = [
        Column("device", lambda row: row.gpu.name),
        RECORDING,
        Column("step", lambda row: ("all" if row.step is None else row.step) if has_steps else None),
        Column("wall", lambda row: row.split.wall_us, duration, numeric=True),
        Column("split", lambda row: _bar_text(row.split)),
        *(Column(title, partial(_share, part), "{:.0f}%".format, True) for part, title in titles.items()),
        Column("overlap", lambda row: row.split.overlap_us or None, duration, numeric=True),
        Column("longest gap", lambda row: row.split.longest_gap_us, duration, numeric=True),
    ]
    return Table(columns, rows, "", _record)


def _record(row: StepRow, hosts: Mapping[Gap, Sequence[str]] | None = None) -> Mapping[str, object]:
    time = row.gpu.time
    fields = {"device": time.device, "step": row.step, **row.split._asdict()}
    fields |= {"worker": row.gpu.worker, "recording": row.recording}
    if row.step is not None:
        return fields | {"copies": None, "gaps": None, "phases": None}
    gaps = [
        {
            "after_us": round(gap.start_us - time.start_us, 3),
            "duration_us": round(gap.duration_us, 3),
            "host": hosts.get(gap) if hosts else None,
        }
        for gap in time.longest_gaps
    ]
    return fields | {
        "copies": [copies._replace(total_us=round(copies.total_us, 3))._asdict() for copies in time.copies],
        "gaps": gaps,
        "phases": [{"name": name, "ranges": count, **split._asdict()} for name, count, split in time.phases],
    }


def _hosts(time: GpuTime) -> dict[Gap, Sequence[str]]:
    return dict(zip(time.longest_gaps, time.host_calls(time.longest_gaps), strict=True))


def _copy_lines(time: GpuTime) -> Iterator[Parts]:
    for copies in time.copies:
        moved = "size not recorded" if copies.bytes is None else size(copies.bytes)
        yield [
            (f"{duration(copies.total_us):>9}  {copies.direction}", ""),
            (f"  ×{copies.copies:,}, {moved}", "faint"),
        ]


def _gap_lines(time: GpuTime, hosts: Mapping[Gap, Sequence[str]]) -> Iterator[Parts]:
    for gap in time.longest_gaps[:_GAPS_SHOWN]:
        if gap not in hosts:
            doing = "what the host did is in the browser's steps tab, since this profile is large"
        elif calls := hosts[gap]:
            doing = "host in " + " ▸ ".join(shorten(call, _NAME_COLUMNS) for call in calls)
        else:
            doing = "no one recorded call of the host lasts through half of it"
        when = f"  at {duration(gap.start_us - time.start_us)}: "
        yield [(f"{duration(gap.duration_us):>9}", ""), (when, "faint"), (doing, "")]


def _phase_lines(time: GpuTime) -> Iterator[Parts]:
    for phase in time.phases[:_PHASES_SHOWN]:
        name = f"  {shorten(phase.name, _NAME_COLUMNS)}"
        wall = f"{duration(phase.split.wall_us):>9}  "
        yield [(wall, ""), *stacked_bar(phase.split), (name, ""), (f" ×{phase.ranges:,}", "faint")]


def _causes(gpu: TimedGpu, hosts: Mapping[Gap, Sequence[str]]) -> Iterator[tuple[str, list[Parts]]]:
    """Yield the titles and lines of what is behind one GPU's parts, the larger part first."""
    time = gpu.time
    idle = percent(time.whole.idle_us, time.whole.wall_us)
    blocks = [
        (
            f"Longest gaps of {gpu.full_name} ({time.gap_count:,} in all; {idle} idle)",
            _gap_lines(time, hosts),
        ),
        (f"Copies of {gpu.full_name}", _copy_lines(time)),
    ]
    if time.whole.copy_us > time.whole.idle_us:
        blocks.reverse()
    blocks.append((f"Longest phases of {gpu.full_name} (they may nest)", _phase_lines(time)))
    for title, lines in blocks:
        if shown := list(lines):
            yield title, shown


def _most_telling(gpus: Sequence[TimedGpu]) -> TimedGpu:
    """Pick the GPU to explain: the one that the others wait for, or else the one that computes least."""
    if straggler := straggler_among(gpus):
        return straggler.gpu
    return min(gpus, key=lambda gpu: gpu.time.whole.compute_us / gpu.time.whole.wall_us)


def _table(workspace: Workspace, request: Request) -> Table:
    recordings = timed_gpus(workspace.facts)
    table = _split_table([gpu for gpus in recordings for gpu in gpus])
    table.empty = _EMPTY.explain(workspace)
    notes = ["".join(text for text, _ in _LEGEND)]
    hosts: dict[int, Mapping[Gap, Sequence[str]]] = {}
    for gpus in recordings:
        gpu = _most_telling(gpus)
        hosts[id(gpu)] = _hosts(gpu.time) if gpu.time.is_host_quick else {}
        if straggler := straggler_among(gpus):
            notes.append(straggler.sentence)
        for title, lines in _causes(gpu, hosts[id(gpu)]):
            notes += ["", title, *("".join(text for text, _ in line) for line in lines)]
    table.notes = list(map(safe, notes))
    table.record = lambda row: _record(row, hosts.get(id(row.gpu)))
    return table


def _split_sections(table: Table) -> Iterator[Section]:
    """Show the table's rows with their bars in colour."""
    header, *lines = plain_lines(table)
    yield text_line(header, "faint")
    for row, line in zip(table.rows, lines, strict=True):
        before, _, after = line.partition(_bar_text(row.split) or line)
        parts = [(before, ""), *stacked_bar(row.split), (after, "")] if row.split.wall_us else [(line, "")]
        yield Section(parts, target=TableRow(table, row))


def _sections(workspace: Workspace, request: Request) -> Iterator[Section]:
    for run in workspace.runs():
        for gpus in timed_gpus(run.facts):
            if workspace.has_two_runs:
                yield text_line(", ".join(run.paths), "title")
            has_few_steps = sum(len(gpu.time.steps) for gpu in gpus) <= _STEPS_AT_TOP
            yield from _split_sections(_split_table(gpus, with_steps=has_few_steps))
            yield Section(_LEGEND)
            if straggler := straggler_among(gpus):
                yield paragraph(straggler.sentence, "warning")
            gpu = _most_telling(gpus)
            for title, lines in _causes(gpu, _hosts(gpu.time)):
                yield from titled(title, [Section(line, wraps=True) for line in lines])
            if not has_few_steps:
                yield from titled("Steps", list(_split_sections(_split_table(gpus))))


def _headline(workspace: Workspace, entry: Entry) -> Iterator[Section]:
    if entry.parent is None:
        gpus = timed_gpus(workspace.facts)[0]
        for section in _split_sections(_split_table(gpus[:HEADLINE_ROWS], with_steps=False)):
            section.target = OpenTab("steps")
            yield section
        yield from more_in_tab("steps", len(gpus))


VIEW = View(_table, sections=_sections, headline=_headline)
