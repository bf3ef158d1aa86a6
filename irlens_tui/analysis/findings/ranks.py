"""The rule `ranks-part`."""

from collections.abc import Iterator

from irlens_tui.analysis.findings.finding import Evidence, Finder, Finding
from irlens_tui.analysis.unknowns import Unknown
from irlens_tui.model.program import CompileLog
from irlens_tui.workspace.facts import Facts
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_RULE = "ranks-part"
_CONSEQUENCES = {
    "collectives": "That can hang the job. Look for code that depends on the rank.",
    "compiles": "The other ranks wait while one compiles. Look for inputs that differ between ranks.",
    "cache": "A rank that misses the cache starts late, and may time the others out.",
    "tensors": "Look for inputs that differ between ranks.",
}


def has_several_ranks(facts: Facts) -> bool:
    return facts.rank_count > 1 and facts.has(CompileLog)


def _examine(workspace: Workspace, root: Entry) -> Iterator[Finding | Unknown]:
    from irlens_tui.analysis.program.ranks import compare_ranks

    if workspace.unread_ranks():
        yield Unknown(None, _RULE, "Not all ranks are read yet. The ranks tab reads and compares them.")
        return
    comparison = compare_ranks(workspace)
    told: set[tuple[str, str]] = set()
    for difference in comparison.differences:
        # What follows from the first difference between the same ranks is no news.
        keys = {(difference.aspect, str(difference.groups)), (difference.compile, str(difference.groups))}
        if not told.isdisjoint(keys):
            continue
        told |= keys
        message = (
            f"The ranks' {difference.aspect} differ in {difference.compile}: {difference.detail.rstrip('.')}."
        )
        evidence = (
            Evidence(difference.code, difference.line)
            if difference.code
            else Evidence(difference.entry.node.key)
        )
        yield Finding(
            difference.entry,
            difference.compile,
            _RULE,
            f"{message} {_CONSEQUENCES[difference.aspect]}",
            cause=(difference.aspect,),
            evidence=(evidence,),
        )
    yield from (Unknown(None, _RULE, sentence) for sentence in comparison.unknowns.sentences())


FINDER = Finder(has_several_ranks, _examine)
