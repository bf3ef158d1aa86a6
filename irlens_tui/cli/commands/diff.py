"""Steps against their bases, or one run against another."""

from collections import defaultdict
from collections.abc import Iterable

import click

from irlens_tui.cli.options import (
    DIFFERENT,
    ERROR,
    Opening,
    against_option,
    finish,
    json_option,
    opening_options,
)
from irlens_tui.model.problem import TraceError
from irlens_tui.report import steps
from irlens_tui.report.files import check_target, write_file
from irlens_tui.report.html_page import HtmlPage
from irlens_tui.report.output import Output, warn
from irlens_tui.report.wording import plural
from irlens_tui.workspace.ids import find
from irlens_tui.workspace.pairs import Pair
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import Side, TwoRuns
from irlens_tui.workspace.workspace import Workspace


@click.command("diff")
@opening_options
@against_option
@click.option("--base", metavar="ID", help="Compare with this instead of the step before.")
@click.option("--raw", is_flag=True, help="The plain line diff, which applies with patch.")
@click.option("--rewrites", is_flag=True, help="Each repeated edit once, with how often it was made.")
@click.option("--stat", is_flag=True, help="Only the counts, and the ops that changed.")
@click.option("--html", metavar="FILE", help="Write a self-contained side-by-side page.")
@json_option
def command(
    opening: Opening,
    against: str | None,
    base: str | None,
    raw: bool,
    rewrites: bool,
    stat: bool,
    html: str | None,
    as_json: bool,
) -> int:
    """Compare steps with their bases, or OLD with NEW.

    \b
      irlens-tui diff trace.ndjson --at 1a2c2cb9/ttgir    one step
      irlens-tui diff dump/ --rewrites --stat             what each pass did, and how often
      irlens-tui diff golden.txt new.txt                  two files or two runs

    Exit 1 if anything really changed, else 2 if a side is damaged, else 0.
    """
    if html:
        check_target(html, [*opening.paths, *filter(None, [against])])
    if against is None and opening.at is None and len(opening.paths) == 2:
        against, opening = opening.paths[0], opening._replace(paths=opening.paths[1:])
    if base and (against or not opening.at):
        raise click.UsageError("--base goes with --at, in one run")
    workspace, out = opening.workspace(against).read(), Output()
    top = opening.select(workspace)
    page = HtmlPage(top.id if top else " → ".join(filter(None, (against, ", ".join(opening.paths)))))
    differs = damaged = compared = False
    # A list of rewrites is for reading, so the steps without any are only counted.
    counts_unchanged, unchanged = rewrites and not as_json and not (top and top.node.text), 0
    warned: defaultdict[str, list[str]] = defaultdict(list)
    workspace, pairs = _pairs(workspace, top, base)
    for pair in pairs:
        outcome = steps.Outcome.of(pair, raw)
        status = outcome.comparison.status
        # Two runs in different languages are not equal, and must not pass a golden check.
        differs |= status in ("changed", "added", "removed") or (status == "lowered" and against is not None)
        damaged |= outcome.comparison.damaged
        compared |= status != "unknown" or top is not None
        for warning in outcome.comparison.warnings:
            warned[warning.removeprefix(f"{outcome.title}: ")].append(outcome.title)
        if html:
            page.add(outcome)
        if counts_unchanged and status in ("same", "cosmetic"):
            unchanged += 1
        elif as_json:
            for record in steps.rewrite_json(outcome) if rewrites else [steps.diff_record(outcome)]:
                out.json(record)
        elif stat:
            out.lines(steps.rewrite_stat_lines(outcome) if rewrites else steps.stat_lines(outcome))
        elif rewrites:
            steps.print_rewrites(out, outcome)
        elif not html:
            steps.print_diff(out, outcome)
        if out.closed and differs and not html:
            break
    if unchanged:
        out.line(f"{'' if stat else '# '}{plural(unchanged, 'step')} with no real change")
    for warning, (first, *others) in warned.items():
        warn(f"{first} and {len(others)} more: {warning}" if others else f"{first}: {warning}")
    # A record that was lost could have been one of the steps, unless a single one was asked for.
    damaged |= workspace.health().damaged and not (top and top.node.text and not against)
    if not compared and not damaged:  # A check that compared nothing must not pass.
        finish(out, workspace)
        raise TraceError(
            "nothing could be compared. Give exactly two files as OLD and NEW, or a trace with steps; "
            "for profiles, see `irlens-tui stats NEW --against OLD`"
        )
    if html:
        write_file(html, page.html(), opening.paths)
    code = finish(out, workspace)
    if differs:
        return DIFFERENT
    return ERROR if damaged else code


def _pairs(workspace: Workspace, top: Entry | None, base: str | None) -> tuple[Workspace, Iterable[Pair]]:
    """With them, the workspace that they belong to: two containers are compared like two runs."""
    if base and top:
        other = find(workspace, base)
        if top.node.text or other.node.text:
            return workspace, [Pair(other, top)]
        workspace, top = TwoRuns(Side(workspace, other), Side(workspace, top)).read(), None
    if top and top.node.kind == "artifact":
        return workspace, [workspace.pair(top)]
    return workspace, map(workspace.pair, workspace.tree.steps(top, release=True))
