"""What `diff` prints for each pair of steps."""

from collections.abc import Iterator
from typing import NamedTuple

from irlens_tui.analysis.run_changes import changed_definitions
from irlens_tui.diff.comparison import Comparison
from irlens_tui.diff.summary import summarise
from irlens_tui.report.output import Output
from irlens_tui.report.unified import coloured, plain, unified
from irlens_tui.report.verdict import verdict
from irlens_tui.workspace.pairs import Pair


class Outcome(NamedTuple):
    old: str | None
    new: str | None
    note: str
    comparison: Comparison

    @classmethod
    def of(cls, pair: Pair, raw: bool) -> "Outcome":
        return cls(*pair.names, pair.entry.node.note, pair.compare(raw))

    @property
    def title(self) -> str:
        return " → ".join(dict.fromkeys(name for name in (self.old, self.new) if name))


def diff_record(outcome: Outcome) -> dict[str, object]:
    diff, counts = outcome.comparison.diff, outcome.comparison.counts
    return {
        "old": outcome.old,
        "new": outcome.new,
        "status": counts.status,
        "removed": counts.removed,
        "added": counts.added,
        "moved": counts.moved,
        "removed_lines": diff and diff.removed_lines,
        "added_lines": diff and diff.added_lines,
        "moved_lines": diff and diff.moved_lines,
        "ops": diff and diff.ops,
        "partial": bool(diff and diff.partial),
        "damaged": counts.damaged,
    }


def stat_lines(outcome: Outcome) -> Iterator[str]:
    yield f"{outcome.title}: {verdict(outcome.comparison)}"
    if outcome.note:
        yield f"    ({outcome.note})"
    if outcome.comparison.status == "changed" and (diff := outcome.comparison.diff):
        yield from (f"    {finding.text}" for finding in summarise(diff))
        yield from (f"    {definition}" for definition in changed_definitions(diff))


def print_diff(out: Output, outcome: Outcome) -> None:
    diff = outcome.comparison.diff
    title = f"{outcome.title}: {verdict(outcome.comparison)}"
    if outcome.note:
        title += f" ({outcome.note})"
    if diff is None or not diff.changes:
        out.line(f"# {title}")
        return
    lines = unified(diff, outcome.old or "/dev/null", outcome.new or "/dev/null", diff.hunks(), title)
    if out.colour:
        for line in lines:
            out.styled(coloured(line))
    else:
        out.verbatim(plain(lines))
