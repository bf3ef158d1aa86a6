"""What `diff` prints for each pair of steps."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from irlens_tui.diff.comparison import Comparison
from irlens_tui.diff.rewrites.grouping import Rewrites, find_rewrites
from irlens_tui.diff.rewrites.places import with_places
from irlens_tui.diff.summary import changed_definitions, summarise
from irlens_tui.report.output import Output
from irlens_tui.report.rewrites import headings, rewrite_lines, rewrite_records
from irlens_tui.report.unified import UnifiedLine, coloured, is_patch, plain, preamble, unified
from irlens_tui.report.verdict import verdict
from irlens_tui.workspace.pairs import Pair
from irlens_tui.workspace.tree import Entry

_LEADING_REWRITES = 10


class ComparedPair(NamedTuple):
    old: str | None
    new: str | None
    note: str
    comparison: Comparison
    between_runs: bool
    is_step: bool
    entry: Entry

    @classmethod
    def of(cls, pair: Pair, raw: bool) -> "ComparedPair":
        return cls(
            *pair.names, pair.entry.node.note, pair.compare(raw), pair.between_runs, pair.is_step, pair.entry
        )

    @property
    def title(self) -> str:
        return " → ".join(dict.fromkeys(name for name in (self.old, self.new) if name))

    @property
    def file_names(self) -> tuple[str, str]:
        return self.old or "/dev/null", self.new or "/dev/null"

    def rewrites(self) -> Rewrites | None:
        diff = self.comparison.diff
        if diff is None or not diff.changes:
            return None
        return with_places(find_rewrites(diff), of_a_pass=not self.between_runs)


def diff_record(compared: ComparedPair) -> dict[str, object]:
    diff = compared.comparison.diff
    counts = compared.comparison.counts
    return {
        "old": compared.old,
        "new": compared.new,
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


def stat_lines(compared: ComparedPair) -> Iterator[str]:
    yield f"{compared.title}: {verdict(compared.comparison)}"
    if compared.note:
        yield f"    ({compared.note})"
    yield from (f"    {remark}" for remark in _remark_lines(compared))
    if compared.comparison.status == "changed" and (diff := compared.comparison.diff):
        yield from (f"    {finding}" for finding in summarise(diff))
        yield from (f"    {definition}" for definition in changed_definitions(diff))


def rewrite_stat_lines(compared: ComparedPair) -> Iterator[str]:
    rewrites = compared.rewrites()
    if rewrites and rewrites.found and not rewrites.say_something:
        rewrites = None
    # A step's base goes without saying, and its id would double the line.
    name = compared.new if compared.is_step else compared.title
    yield f"{name}: {verdict(compared.comparison, rewrites)}"
    if compared.note:
        yield f"    ({compared.note})"
    yield from (f"    {line}" for line in (headings(rewrites) if rewrites else ()))


def rewrite_json(compared: ComparedPair) -> Iterable[dict[str, object]]:
    rewrites = compared.rewrites()
    return rewrite_records(rewrites, compared.old, compared.new) if rewrites else ()


def print_rewrites(out: Output, compared: ComparedPair) -> None:
    rewrites = compared.rewrites()
    if rewrites is None or not rewrites.found:
        out.line(f"# {_title(compared)}")
        return
    if not rewrites.say_something:
        print_diff(out, compared)
        return
    head = preamble(rewrites.diff, *compared.file_names, _title(compared, rewrites))
    _print(out, chain(head, rewrite_lines(rewrites, rewrites.found)))


def print_diff(out: Output, compared: ComparedPair) -> None:
    """Print the diff of a pair. Between two runs, rewrites that repeat are listed first."""
    diff = compared.comparison.diff
    if diff is None or not diff.changes:
        out.line(f"# {_title(compared)}")
        out.lines(f"#   {remark}" for remark in _remark_lines(compared))
        return
    rewrites = find_rewrites(diff) if compared.between_runs and not is_patch(diff) else None
    if rewrites and rewrites.repeat:
        rewrites = with_places(rewrites, of_a_pass=False)
        out.line(f"# {_title(compared, rewrites)}")
        out.lines(f"#   {line}" for line in headings(rewrites, _LEADING_REWRITES))
        _print(out, unified(diff, *compared.file_names, diff.hunks()))
    else:
        _print(out, unified(diff, *compared.file_names, diff.hunks(), _title(compared)))
    if not is_patch(diff):
        out.lines(f"#   {remark}" for remark in _remark_lines(compared))


def _remark_lines(compared: ComparedPair) -> list[str]:
    remarks = compared.entry.node.remarks
    if remarks is None or not compared.is_step:
        return []
    return [f"remark at {remark}" for remark in remarks()]


def _title(compared: ComparedPair, rewrites: Rewrites | None = None) -> str:
    title = f"{compared.title}: {verdict(compared.comparison, rewrites)}"
    return f"{title} ({compared.note})" if compared.note else title


def _print(out: Output, lines: Iterable[UnifiedLine]) -> None:
    if out.colour:
        for line in lines:
            out.styled(coloured(line))
    else:
        out.verbatim(plain(lines))
