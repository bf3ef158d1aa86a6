"""The rules `compile-failed`, `graph-break`, `recompile` and `recompile-limit`."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from irlens_tui.analysis.findings.finding import Evidence, Finder, Finding
from irlens_tui.analysis.unknowns import Unknown
from irlens_tui.model.program import HasCompiles, Reason
from irlens_tui.model.stack import Frame
from irlens_tui.model.wording import plural
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from irlens_tui.analysis.program.compiles import Cause, Compile


_HINTS_SHOWN = 2
_FAILURE_COLUMNS = 300
_TEMPORARY_PATH = re.compile(r"/tmp/tmp\w+")
_GENERAL_REMEDY = "Keep that value constant, or keep it out of the compiled code."


def _examine(workspace: Workspace, root: Entry) -> Iterator[Finding | Unknown]:
    from irlens_tui.analysis.program.compiles import compiles_in, graph_breaks, recompiles
    from irlens_tui.analysis.program.logs import rank_of
    from irlens_tui.analysis.unknowns import Unknowns

    compiles = compiles_in(workspace, None, Unknowns.about(workspace))
    for _, group in groupby(compiles, lambda compiled: rank_of(compiled.entry)):
        of_one_rank = list(group)
        # Some versions of torch meet the limit again at each later call.
        limited = {
            compiled.summary.function or compiled.entry: compiled
            for compiled in reversed(of_one_rank)
            if compiled.summary.hit_limit
        }
        yield from _failures(of_one_rank)
        yield from map(_limit, reversed(limited.values()))
        unlimited = [compiled for compiled in of_one_rank if compiled.summary.function not in limited]
        yield from map(_recompile, recompiles(unlimited))
        yield from map(_graph_break, graph_breaks(of_one_rank))
    for compiled in compiles:
        if compiled.summary.breaks_unknown:
            yield Unknown(compiled.entry, "graph-break", compiled.summary.breaks_unknown)


def _finding(
    compiled: "Compile", rule: str, message: str, place: Frame | None, reason: Reason | None
) -> Finding:
    function = compiled.summary.function
    name = function.function if function else compiled.entry.node.name
    evidence = Evidence(reason.node if reason and reason.node else compiled.entry.node.key)
    file, line = (place.file, place.line) if place else (None, None)
    return Finding(compiled.entry, name, rule, message, file, line, evidence=(evidence,))


def _at(place: Frame | None) -> str:
    return f" at {place.file_and_line}" if place else ""


def _graph_break(cause: "Cause") -> Finding:
    reason = cause.reason
    inside = f", in library code{_at(reason.inside)}" if reason.inside else ""
    message = f"The graph breaks{_at(reason.place)}{inside}. {reason.text.rstrip('.')}."
    if any(compiled.summary.ran_eagerly for compiled, _ in cause.occurrences):
        message += " Dynamo could not resume after it, so the whole function runs eagerly."
    if reason.hints:
        message += " torch suggests: " + " ".join(
            f"{hint.rstrip('.')}." for hint in reason.hints[:_HINTS_SHOWN]
        )
    else:
        message += " Move it out of the compiled code; fullgraph=True makes each break an error."
    return _finding(cause.compile, "graph-break", message, reason.place, reason)


def _failures(compiles: Sequence["Compile"]) -> Iterator[Finding]:
    """Yield an error for each compile that failed, unless the recompile limit was the cause."""
    for compiled in compiles:
        summary = compiled.summary
        if summary.failure and not summary.hit_limit:
            cause = _both_ends(_TEMPORARY_PATH.sub("/tmp/…", summary.failure))
            message = f"The function{_at(summary.function)} failed to compile: {cause.rstrip('.')}."
            message += " If the job went on, as with suppress_errors, the function ran eagerly."
            yield _finding(compiled, "compile-failed", message, summary.function, None)._replace(
                severity="error"
            )


def _both_ends(error: str) -> str:
    """Shorten an error in the middle, where a failed command has its arguments."""
    half = _FAILURE_COLUMNS // 2
    return error if len(error) <= _FAILURE_COLUMNS else f"{error[:half]} … {error[-half:]}"


def _recompile(cause: "Cause") -> Finding:
    from irlens_tui.analysis.program.compiles import guard_of

    count = len(cause.occurrences)
    function = cause.compile.summary.function
    guard = guard_of(cause.reason)
    message = f"The function{_at(function)} was compiled {plural(count, 'more time')}, since a guard failed"
    message += f"{_at(cause.reason.place)}: {guard.rstrip('.')}. {_remedy(cause.reason)}"
    finding = _finding(cause.compile, "recompile", message, cause.reason.place, cause.reason)
    # The first change of a size makes it dynamic, so one recompile is what torch intends.
    return finding._replace(severity="major" if count > 1 else "minor")


def _remedy(reason: Reason | None) -> str:
    return reason.remedy if reason and reason.remedy else _GENERAL_REMEDY


def _limit(compiled: "Compile") -> Finding:
    from irlens_tui.analysis.program.compiles import guard_of

    function = compiled.summary.function
    reason = compiled.summary.recompile
    outcome = "it is compiled no more"
    if compiled.summary.ran_eagerly:
        outcome = "calls that match no earlier compile run eagerly"
    elif compiled.summary.failure:
        outcome = "the job stopped"
    message = f"The function{_at(function)} hit the recompile limit, so {outcome}."
    if reason:
        message += f" The last guard that failed{_at(reason.place)}: {guard_of(reason).rstrip('.')}."
    message += f" {_remedy(reason)} Or raise torch._dynamo.config.recompile_limit."
    return _finding(compiled, "recompile-limit", message, function, reason)


FINDER = Finder(lambda facts: facts.has(HasCompiles), _examine)
