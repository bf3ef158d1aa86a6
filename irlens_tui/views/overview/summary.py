"""The overview of two runs: the cause, the change and the effect, each row leading to its evidence."""

import time
from collections.abc import Iterator

from irlens_tui.analysis.summary.programs import Programs
from irlens_tui.analysis.summary.rows import Row
from irlens_tui.analysis.summary.summary import Summariser, Summary, compare_steps, summarise
from irlens_tui.report.page import Section, Target, titled
from irlens_tui.report.summary import fitted, summary_markdown
from irlens_tui.views.targets import GoTo, Lookup, OpenTab
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns

_SECONDS_BETWEEN_VERSIONS = 0.3
_ROLES = {"": "faint", "same": "faint", "unknown": "faint", "step": "accent", "pass": "accent"}


def summary_pages(runs: TwoRuns, top: Entry) -> Iterator[list[Section]]:
    """Yield the page again and again, as more steps are compared."""
    programs = Programs(runs, top)
    summariser = Summariser(programs)
    due = time.monotonic() + _SECONDS_BETWEEN_VERSIONS
    for _ in compare_steps(programs):
        if (started := time.monotonic()) > due:
            yield _page(summariser.so_far())
            # With thousands of programs, making the page must not take the place of comparing them.
            due = time.monotonic() + max(_SECONDS_BETWEEN_VERSIONS, 5 * (time.monotonic() - started))
    yield _page(summariser.finished(with_figures=False))
    yield _page(summariser.finished())


def markdown_of(runs: TwoRuns, top: Entry) -> str:
    return summary_markdown(summarise(runs, top))


def _page(summary: Summary) -> list[Section]:
    page = []
    if summary.verdict:
        page.append(Section([("End result  ", "title"), (summary.verdict.text, "")]))
    for name, rows in fitted(summary).items():
        page += titled(name.title(), [_section(row) for row in rows])
    return page


def _section(row: Row) -> Section:
    below = [_section(each) for each in (*row.details, *row.folded)]
    parts = [(row.text, _ROLES.get(row.kind, ""))]
    name = row.text if row.folded else ""
    return Section(parts, below, open=bool(row.details), target=_target(row), name=name, wraps=True)


def _target(row: Row) -> Target | None:
    if row.table:
        is_unknown = row.old is None and row.new is None and row.kind != "findings"
        return None if is_unknown else OpenTab(row.table)
    if row.entry is None:
        return None
    place = GoTo(row.entry, row.step_line, row.on_new, other_run=not row.is_own_step)
    find_record = row.find_record
    if find_record is None:
        return place

    def look_up() -> Target:
        record = find_record()
        return GoTo(*record, other_run=True) if record else place

    return Lookup(look_up)
