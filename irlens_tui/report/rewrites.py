"""A diff's rewrites as text, JSON and Markdown."""

import re
from collections.abc import Iterator, Sequence
from itertools import repeat

from irlens_tui.diff.rewrites.excerpts import folded
from irlens_tui.diff.rewrites.grouping import Rewrite, Rewrites, site_lines
from irlens_tui.diff.rewrites.wording import heading, missed_captions
from irlens_tui.diff.summary import op_counts
from irlens_tui.ir.module_path import dotted
from irlens_tui.model.wording import plural
from irlens_tui.report.unified import RowWriter, UnifiedLine, plain, unified
from irlens_tui.terminal.safe_text import safe


def rewrite_records(rewrites: Rewrites, old: str | None, new: str | None) -> Iterator[dict[str, object]]:
    statements = rewrites.diff.old.statements
    for rewrite in rewrites.found:
        sites = []
        for site, module in zip(rewrite.sites, rewrite.modules or repeat(()), strict=False):
            removed, added = site_lines(rewrites.diff, site)
            sites.append({"removed_lines": removed, "added_lines": added, "module": dotted(module) or None})
        missed = [
            {"line": statements[index].line + 1, "module": dotted(module) or None, "reason": reason}
            for index, module, reason in rewrite.missed
        ]
        yield {
            "old": old,
            "new": new,
            "count": len(rewrite.sites),
            "removed_ops": rewrite.removed_ops,
            "added_ops": rewrite.added_ops,
            "varies": rewrite.variation.varies,
            "sites": sites,
            "missed": missed,
        }


def headings(rewrites: Rewrites, limit: int | None = None) -> list[str]:
    """Write a line for each rewrite, and below it what it missed. Past the limit, count the rest."""
    shown = rewrites.found[:limit]
    lines = []
    for rewrite in shown:
        lines.append(str(heading(rewrites.diff, rewrite)))
        lines += [f"    {caption}" for caption, _ in missed_captions(rewrites.diff, rewrite)]
    if rest := rewrites.found[len(shown) :]:
        sites = sum(len(rewrite.sites) for rewrite in rest)
        lines.append(f"{plural(len(rest), 'more rewrite')} at {plural(sites, 'site')}")
    return lines


def rewrite_lines(rewrites: Rewrites, chosen: Sequence[Rewrite]) -> Iterator[UnifiedLine]:
    """Yield each rewrite once under its heading, like the hunks of a unified diff."""
    writer = RowWriter(rewrites.diff)
    for rewrite in chosen:
        yield UnifiedLine("@", f"@@ {safe(str(heading(rewrites.diff, rewrite)))}")
        for caption, _ in missed_captions(rewrites.diff, rewrite):
            yield UnifiedLine(" ", f"# {safe(caption)}")
        excerpts, rest = folded(rewrite)
        for excerpt in excerpts:
            if excerpt.caption:
                yield UnifiedLine(" ", f"# {excerpt.caption}", dim=True)
            yield from writer.lines(excerpt.rows)
        if rest:
            yield UnifiedLine(" ", f"# and {rest}", dim=True)


def fenced(text: str, language: str = "") -> str:
    """Put trace text inside a Markdown code fence that it cannot close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text}{fence}"


def markdown(rewrites: Rewrites, old: str, new: str, verdict: str, about: str = "") -> str:
    diff = rewrites.diff
    summary = filter(None, [f"{old} → {new}: {verdict}", about, *headings(rewrites), *op_counts(diff)])
    head = "".join(f"{safe(line)}\n" for line in summary)
    examples = plain(rewrite_lines(rewrites, rewrites.found)) if rewrites.repeat else ""
    body = plain(unified(diff, old, new, diff.hunks()))
    blocks = [fenced(head)]
    if examples:
        blocks.append(fenced(examples, "diff"))
    blocks.append(f"<details><summary>Diff</summary>\n\n{fenced(body, 'diff')}\n\n</details>")
    return "\n\n".join(blocks) + "\n"
