"""Figures drawn in block characters."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from irlens_tui.model.wording import size
from irlens_tui.report.page import Section
from irlens_tui.report.table import shorten

_COLUMNS = 60
_ROWS = 4
_LABEL_COLUMNS = 10
_RISING = " ▁▂▃▄▅▆▇█"
_WIDENING = " ▏▎▍▌▋▊▉█"


def bar(fraction: float, cells: int) -> str:
    eighths = round(min(1, fraction) * cells * 8)
    return "".join(_WIDENING[_clamped(eighths - 8 * cell)] for cell in range(cells))


def bytes_chart(values: Sequence[int], peak: int, top: int, caption: str) -> Iterator[Section]:
    """Draw a chart, and mark `values[peak]` with the caption. A column shows the highest of its steps."""
    columns = _COLUMNS if len(values) > _COLUMNS else len(values) * (_COLUMNS // len(values))
    edges = [column * len(values) // columns for column in range(columns + 1)]
    stretches = [range(start, max(end, start + 1)) for start, end in pairwise(edges)]
    highest = [max(values[stretch.start : stretch.stop]) for stretch in stretches]
    eighths = [-(-value * _ROWS * 8 // max(1, top)) for value in highest]
    marked = next(column for column, stretch in enumerate(stretches) if peak in stretch)
    for row in reversed(range(_ROWS)):
        cells = "".join(_RISING[_clamped(height - 8 * row)] for height in eighths)
        label = {_ROWS - 1: size(top), 0: "0"}.get(row, "")
        yield Section(
            [
                (f"{label:>{_LABEL_COLUMNS}} │", "faint"),
                (cells[:marked], "accent"),
                (cells[marked], "warning"),
                (cells[marked + 1 :], "accent"),
            ]
        )
    left = _LABEL_COLUMNS + 2 + marked
    room_after = _COLUMNS - marked
    if len(caption) <= room_after or room_after >= left:
        mark = f"{'':{left}}▲ {shorten(caption, room_after)}"
    else:
        mark = f"{shorten(caption, left - 1):>{left - 1}} ▲"
    yield Section([(mark, "warning")])


def _clamped(eighths: int) -> int:
    return max(0, min(8, eighths))
