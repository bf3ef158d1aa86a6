"""Columns and cells that several tables share."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import takewhile
from typing import Any

from irlens_tui.analysis.kernels import KernelRow
from irlens_tui.analysis.ops import OpRow
from irlens_tui.analysis.recordings import recordings_in
from irlens_tui.model.node import RANK
from irlens_tui.model.records import GpuBusy
from irlens_tui.model.stack import Frame
from irlens_tui.model.wording import duration, number
from irlens_tui.report.table import ESTIMATE, Column
from irlens_tui.terminal.safe_text import safe
from irlens_tui.views.charts import bar
from irlens_tui.views.targets import GoTo
from irlens_tui.workspace.labels import Labels
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

ESTIMATE_NOTE = f"{ESTIMATE} marks an estimate."
RECORDING = Column("recording", lambda row: row.recording, max_width=80)
_BAR_CELLS = 8


def entry_target(row: Any) -> GoTo | None:
    return GoTo(row.entry, keeps_pin=True) if row.entry else None


def place_text(frame: Frame | None) -> str | None:
    return frame.file_and_line if frame else None


def place_fields(frame: Frame | None) -> dict[str, object]:
    return {"file": frame and frame.file, "line": frame and frame.line}


def busy_lead(workspace: Workspace) -> str:
    """A kernel's share of the kernels' time means little without this."""
    gpus = sorted(workspace.facts.of(GpuBusy), key=lambda gpu: gpu.busy_us / gpu.span_us)
    shares = " to ".join(dict.fromkeys(gpu.percent for gpu in gpus[:1] + gpus[-1:]))
    if (count := len(recordings_in(workspace.facts))) > 1:
        busy = f" A GPU was busy for {shares} of the time from its first kernel to its last." if gpus else ""
        return f"{count} recordings are listed one after another, the last one first.{busy}"
    if len(gpus) > 1:
        return f"{len(gpus)} GPUs were busy for {shares} of the time from their first kernel to their last."
    if gpus:
        span = duration(gpus[0].span_us)
        return f"The GPU was busy for {gpus[0].percent} of the {span} from its first kernel to its last."
    return ""


def dims(value: Sequence[int]) -> str:
    return "×".join(map(str, value))


def share(percent: float) -> str:
    return f"{bar(percent / 100, _BAR_CELLS)} {percent:5.1f}%"


def variant_label(labels: Labels, entry: Entry | None) -> str | None:
    if entry is None:
        return None
    if entry.node.traits is None:
        return (entry.parent.id or None) if entry.parent and entry.node.kind == "kernel" else None
    ranks = [above.label for above in entry.lineage() if above.node.family == RANK]
    return " ".join([*ranks, labels.of(entry), *entry.node.marks])


def _shared_length(lists: Iterable[Sequence[str]]) -> int:
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*lists, strict=False))))


def counter_titles(rows: Sequence[KernelRow] | Sequence[OpRow]) -> dict[str, str]:
    """Counters' names are long and mostly alike, so a title is the words that set one apart."""
    names = {name: name.split("_") for row in rows if row.counters for name in row.counters}
    head = _shared_length(names.values())
    tail = _shared_length(words[head:][::-1] for words in names.values())
    return {name: "_".join(words[head : len(words) - tail]) or name for name, words in names.items()}


def counter_notes(titles: Mapping[str, str]) -> list[str]:
    return [safe(f"{title} is the total of {name}.") for name, title in titles.items() if title != name]


def counter_columns(titles: Mapping[str, str]) -> list[Column]:
    def counter(name: str, row: KernelRow | OpRow) -> float | None:
        return row.counters.get(name) if row.counters else None

    return [
        Column(safe(title), partial(counter, name), number, numeric=True) for name, title in titles.items()
    ]
