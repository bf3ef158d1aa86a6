"""Lays out the lines that are not code in a diff's rewrites: headings, and what stands between sites."""

from irlens_tui.report.page import Parts
from irlens_tui.ui.kit.canvas import width_of, wrapped
from irlens_tui.ui.viewer.lines import Caption


def caption_rows(caption: Caption, gutter: int, width: int, marked: bool) -> list[Parts]:
    """Lay out a caption. A heading that is too wide goes on below, since what varies must be seen."""
    heading = caption.heading
    if heading is None:
        margin = (" " * (gutter - 2), "cursor" if marked else "")
        if caption.is_missed:  # The reason comes last, and must be seen.
            return [[margin, (f"  {line}", "warning")] for line in wrapped(caption.text, width - gutter - 1)]
        row = [margin, (f"  {caption.text} ", "warning" if caption.is_odd else "faint")]
        if caption.starts_site:
            row.append(("─" * (width - width_of(row)), "faint"))
        return [row]
    times, _, where = heading.times.partition(" ")
    count = (f"{times} ".rjust(gutter - 1), "title+cursor" if marked else "key")
    indent = (" " * len(count[0]), "")
    titles = wrapped(heading.title, width - len(indent[0]) - 2)
    rows = [[indent if at else count, (f" {title}", "title")] for at, title in enumerate(titles)]
    for detail in ((where, "key"), (heading.origin, "accent"), (heading.varying, "filled comment")):
        if not detail[0]:
            continue
        if width_of([*rows[-1], detail]) + 3 <= width:
            rows[-1] += [("   ", ""), detail]
        else:
            rows.append([indent, (" ", ""), detail])
    return list(rows)
