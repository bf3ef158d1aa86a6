"""Columns and cells that several tables share."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from irlens_tui.analysis.gpu_time import split_in_words
from irlens_tui.analysis.kernels import KernelRow
from irlens_tui.analysis.recordings import recordings_in
from irlens_tui.model.gpu_time import GpuTime
from irlens_tui.model.node import RANK
from irlens_tui.model.stack import Frame
from irlens_tui.model.wording import duration, number
from irlens_tui.report.table import ESTIMATE, Column
from irlens_tui.terminal.safe_text import safe
from irlens_tui.views.charts import bar
from irlens_tui.views.targets import GoTo
from irlens_tui.workspace.labels import Labels
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from irlens_tui.analysis.ops import OpRow

ESTIMATE_NOTE = f"{ESTIMATE} marks an estimate."
RECORDING = Column("recording", lambda row: row.recording, max_width=80)
_BAR_CELLS = 8


def entry_target(row: Any) -> GoTo | None:
    return GoTo(row.entry, keeps_pin=True) if row.entry else None


def place_text(frame: Frame | None) -> str | None:
    return frame.file_and_line if frame else None


def place_fields(frame: Frame | None) -> dict[str, object]:
    return {"file": frame and frame.file, "line": frame and frame.line}


def time_lead(workspace: Workspace) -> str:
    """Say where the GPUs' time went, since a kernel's share of the kernels' time means little alone."""
    if (count := len(recordings_in(workspace.facts))) > 1:
        return f"{count} recordings are listed one after another, the last one first."
    splits = [time.whole for time in workspace.facts.of(GpuTime)]
    if len(splits) > 1:
        return f"The time of {len(splits)} GPUs: {split_in_words(splits)}."
    return f"The GPU's {duration(splits[0].wall_us)}: {split_in_words(splits)}." if splits else ""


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


def counter_titles(rows: Sequence[KernelRow] | Sequence["OpRow"]) -> dict[str, str]:
    """Title each counter by the words that set it apart, since the names are long and mostly alike."""
    names = {name: name.split("_") for row in rows if row.counters for name in row.counters}
    head = _shared_length(names.values())
    tail = _shared_length(words[head:][::-1] for words in names.values())
    return {name: "_".join(words[head : len(words) - tail]) or name for name, words in names.items()}


def counter_notes(titles: Mapping[str, str]) -> list[str]:
    return [safe(f"{title} is the total of {name}.") for name, title in titles.items() if title != name]


def counter_columns(titles: Mapping[str, str]) -> list[Column]:
    def counter(name: str, row: "KernelRow | OpRow") -> float | None:
        return row.counters.get(name) if row.counters else None

    return [
        Column(safe(title), partial(counter, name), number, numeric=True) for name, title in titles.items()
    ]
