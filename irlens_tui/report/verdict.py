"""Says in a few words what a comparison found."""

from irlens_tui.diff.comparison import Comparison
from irlens_tui.diff.rewrites.grouping import Rewrites
from irlens_tui.diff.rewrites.wording import overall
from irlens_tui.model.wording import plural

_VERDICTS = {
    "same": "no change",
    "lowered": "lowered to another language",
    "unknown": "not compared",
    "added": "only in the new run",
    "removed": "only in the old run",
}


def verdict_clauses(comparison: Comparison, rewrites: Rewrites | None = None) -> list[str]:
    diff = comparison.diff
    if diff is None or comparison.status in _VERDICTS:
        return [_VERDICTS[comparison.status]]
    counts = diff.counts
    lines = "no real change" if comparison.status == "cosmetic" else f"+{counts.added} -{counts.removed}"
    if diff.partial:
        lines += " before the cut"
    clauses = [lines]
    if counts.moved:
        clauses.append(f"{counts.moved} moved")
    if diff.type_only:
        clauses.append(f"{diff.type_only} changed only in type")
    if diff.cosmetic:
        clauses.append(f"{plural(diff.cosmetic, 'cosmetic line')} hidden")
    return [overall(rewrites), *clauses] if rewrites and rewrites.found else clauses


def verdict(comparison: Comparison, rewrites: Rewrites | None = None) -> str:
    return ", ".join(verdict_clauses(comparison, rewrites))
