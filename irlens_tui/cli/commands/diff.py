"""Steps against their bases, or one run against another."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING

import click

from irlens_tui.cli import CHANGED, ERROR
from irlens_tui.cli.options import (
    Opening,
    against_option,
    finish,
    json_option,
    opening_options,
)
from irlens_tui.diff.result import UNCHANGED, Change, Diff
from irlens_tui.model.problem import TraceError
from irlens_tui.model.text import split_lines
from irlens_tui.model.wording import plural
from irlens_tui.report import steps
from irlens_tui.report.files import check_target, write_file
from irlens_tui.report.html_page import HtmlPage
from irlens_tui.report.output import Output, warn
from irlens_tui.workspace.ids import find
from irlens_tui.workspace.pairs import Pair
from irlens_tui.workspace.step_inputs import changed_inputs
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import Side, TwoRuns
from irlens_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from irlens_tui.analysis.summary.programs import Programs

_NOTHING_COMPARED = (
    "nothing could be compared. Give exactly two files as OLD and NEW, or a trace with steps; "
    "for profiles, see `irlens-tui stats NEW --against OLD`"
)
_PAST_THE_CUT = "what one text has past the other's cut is not compared; give --partial to accept that"


@click.command("diff")
@opening_options
@against_option
@click.option("--base", metavar="ID", help="Compare with this instead of the step before.")
@click.option("--raw", is_flag=True, help="The plain line diff, which applies with patch.")
@click.option("--rewrites", is_flag=True, help="Each repeated edit once, with how often it was made.")
@click.option("--stat", is_flag=True, help="Only the counts, and the ops that changed.")
@click.option("--summary", is_flag=True, help="Why two runs differ: cause, change and effect, in 25 lines.")
@click.option(
    "--html",
    metavar="FILE",
    type=click.Path(readable=False),
    help="Write a self-contained side-by-side page.",
)
@click.option("--partial", is_flag=True, help="Pass although one text goes on past where the other is cut.")
@json_option
def command(
    opening: Opening,
    against: str | None,
    base: str | None,
    raw: bool,
    rewrites: bool,
    stat: bool,
    summary: bool,
    html: str | None,
    partial: bool,
    as_json: bool,
) -> int:
    """Compare steps with their bases, or OLD with NEW.

    \b
      irlens-tui diff trace.ndjson --at 1a2c2cb9/ttgir    one step
      irlens-tui diff dump/ --rewrites --stat             what each pass did, and how often
      irlens-tui diff golden.txt new.txt                  two files or two runs
      irlens-tui diff yesterday/ today/ --summary         why they differ

    Exit 1 if anything really changed, else 2 if a side is damaged or was compared only in part, else 0.
    """
    if summary and (raw or rewrites or stat):
        raise click.UsageError("--summary does not go with --raw, --rewrites or --stat")
    if html:
        check_target(html, [*opening.paths, *filter(None, [against])])
    opening, against = _as_two_sides(opening, against, base)
    workspace = opening.workspace(against).read()
    out = Output()
    top = opening.select(workspace)
    is_one_step = top is not None and top.node.text is not None
    page = HtmlPage(top.id if top else " → ".join(filter(None, (against, ", ".join(opening.paths)))))
    # A list of rewrites is for reading, so the steps without any are only counted.
    counts_unchanged = rewrites and not as_json and not is_one_step
    workspace, pairs = _pairs(workspace, top, base)
    tally = _Tally(is_two_runs=against is not None, is_named=top is not None, allows_partial=partial)
    unchanged = 0
    programs = None
    if isinstance(workspace, TwoRuns) and (summary or html) and not raw:
        from irlens_tui.analysis.summary.programs import Programs  # It would slow the start of a plain diff.

        programs = Programs(workspace, None if base else top)
    elif summary:
        raise click.UsageError("--summary compares two runs or two files: give OLD and NEW")
    results = (_compare(pair, raw, programs, is_shown=bool(html) or not summary) for pair in pairs)
    for compared in chain(results, _inputs_if_nothing_differs(workspace, top, tally, programs)):
        tally.add(compared)
        if html:
            page.add(compared)
        if summary:
            continue
        if counts_unchanged and compared.comparison.status in UNCHANGED:
            unchanged += 1
        elif as_json or stat or rewrites or not html:
            _print(out, compared, rewrites=rewrites, stat=stat, as_json=as_json)
        if out.closed and tally.differs and not html:
            break
    summary_html = _summarise(programs, out if summary else None, page, as_json) if programs else ""
    if unchanged:
        sentence = f"{plural(unchanged, 'step')} with no real change"
        out.line(sentence if stat else f"# {sentence}")
    for warning in tally.warnings():
        warn(warning)
    is_plain = not (summary or raw or html or as_json or top)
    if is_plain and tally.differs and workspace.has_two_trees and out.is_terminal and sys.stderr.isatty():
        warn("--summary says in 25 lines why the two runs differ")
    # A record that was lost could have been one of the steps, unless a single one was asked for.
    if against or not is_one_step:
        tally.damaged |= workspace.health().damaged
    if not (tally.compared or tally.damaged):  # A check that compared nothing must not pass.
        finish(out, workspace)
        raise TraceError(_NOTHING_COMPARED)
    if html:
        write_file(html, page.html(summary_html), opening.paths)
    code = finish(out, workspace)
    return tally.exit_code or code


def _compare(pair: Pair, raw: bool, programs: Programs | None, is_shown: bool) -> steps.ComparedPair:
    """Compare a pair, and add it to the summary's programs if there are any."""
    if programs is None:
        return steps.ComparedPair.of(pair, raw)
    comparison = pair.compare() if is_shown else programs.compare(pair)
    programs.add(pair.entry, comparison)
    note = pair.entry.node.note
    return steps.ComparedPair(*pair.names, note, comparison, pair.between_runs, pair.is_step, pair.entry)


def _summarise(programs: Programs, out: Output | None, page: HtmlPage, as_json: bool) -> str:
    """Print the summary if there is an output, and return it as HTML."""
    # The tables behind it would slow the start of every other diff.
    from irlens_tui.analysis.summary.summary import Summariser
    from irlens_tui.report.summary import summary_html, summary_lines, summary_records

    summary = Summariser(programs).finished()
    if out and as_json:
        for record in summary_records(summary):
            out.json(record)
    elif out:
        out.lines(summary_lines(summary))
    return summary_html(summary, lambda entry: page.anchor_of(_original(programs.runs, entry)))


def _original(runs: TwoRuns, entry: Entry) -> Entry:
    old, new = runs.partners(entry)
    return new or old or entry


def _as_two_sides(opening: Opening, against: str | None, base: str | None) -> tuple[Opening, str | None]:
    """Read `diff OLD NEW` as `diff NEW --against OLD`."""
    if against is None and opening.at is None and len(opening.paths) == 2:
        against = opening.paths[0]
        opening = opening._replace(paths=opening.paths[1:])
    elif against is None and base is None and len(opening.paths) == 2 and not opening.merge_note():
        warn("with --at, both paths are read as one run; to compare them there, use NEW --against OLD")
    if base and (against or not opening.at):
        raise click.UsageError("--base goes with --at, in one run")
    return opening, against


class _Tally:
    """What the pairs so far mean for the exit code and for stderr."""

    def __init__(self, is_two_runs: bool, is_named: bool, allows_partial: bool) -> None:
        """Start a verdict. If the user named the steps with `--at`, "unknown" is an answer too."""
        self.differs = self.damaged = self.compared = False
        self._is_named = is_named
        self._allows_partial = allows_partial
        self._left_lines_out = False
        self._different = {"changed", "added", "removed"}
        if is_two_runs:  # Runs in different languages are not equal, and must not pass a golden check.
            self._different.add("lowered")
        self._titles_by_warning: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, compared: steps.ComparedPair) -> None:
        comparison = compared.comparison
        self.differs |= comparison.status in self._different
        self.damaged |= comparison.damaged
        self.compared |= comparison.status != "unknown" or self._is_named
        warnings = list(comparison.warnings)
        if not (self._allows_partial or comparison.damaged) and _goes_past_cut(comparison.diff):
            self._left_lines_out = True
            warnings.append(_PAST_THE_CUT)
        for warning in warnings:
            self._titles_by_warning[warning.removeprefix(f"{compared.title}: ")].append(compared.title)

    @property
    def exit_code(self) -> int:
        if self.differs:
            return CHANGED
        return ERROR if self.damaged or self._left_lines_out else 0

    def warnings(self) -> Iterator[str]:
        for warning, (first, *others) in self._titles_by_warning.items():
            yield f"{first} and {len(others)} more: {warning}" if others else f"{first}: {warning}"


def _inputs_if_nothing_differs(
    workspace: Workspace, top: Entry | None, tally: _Tally, programs: Programs | None
) -> Iterator[steps.ComparedPair]:
    """Compare the inputs of two runs' steps, once all their results have turned out to be equal."""
    if tally.differs or not isinstance(workspace, TwoRuns):
        return
    if top and not any(workspace.partners(top)):
        top = None  # `--at` and `--base` named the two sides themselves.
    for old, new, comparison in changed_inputs(workspace, top):
        if programs:
            programs.add_input(new, comparison)
        yield steps.ComparedPair(
            f"{old.id} (input)",
            f"{new.id} (input)",
            "",
            comparison,
            between_runs=True,
            is_step=False,
            entry=new,
        )


def _goes_past_cut(diff: Diff | None) -> bool:
    """Say whether a text is cut and the other goes on. Two that are cut after as many lines do not count."""
    if diff is None or not diff.partial:
        return False
    if diff.old.parsed.ending != diff.new.parsed.ending:
        return True
    if len(split_lines(diff.old.text.content)) == len(split_lines(diff.new.text.content)):
        return False
    return any(row.change is Change.UNCOMPARED for row in diff.rows)


def _print(out: Output, compared: steps.ComparedPair, rewrites: bool, stat: bool, as_json: bool) -> None:
    if as_json:
        for record in steps.rewrite_json(compared) if rewrites else [steps.diff_record(compared)]:
            out.json(record)
    elif stat:
        out.lines(steps.rewrite_stat_lines(compared) if rewrites else steps.stat_lines(compared))
    elif rewrites:
        steps.print_rewrites(out, compared)
    else:
        steps.print_diff(out, compared)


def _pairs(workspace: Workspace, top: Entry | None, base: str | None) -> tuple[Workspace, Iterable[Pair]]:
    """Return the pairs to compare, and their workspace: two containers are compared like two runs."""
    if base and top:
        other = find(workspace, base)
        if top.node.text or other.node.text:
            return workspace, [Pair(other, top)]
        workspace = TwoRuns(Side(workspace, other), Side(workspace, top)).read()
        top = None
    if top and top.node.kind == "artifact":
        return workspace, [workspace.pair(top)]
    return workspace, map(workspace.pair, workspace.tree.steps(top, release=True))
