"""The rewrites of one step as rows, each with its source line and its module."""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from irlens_tui.analysis.summary.inputs import spelt
from irlens_tui.analysis.summary.rows import Row
from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import Change, Diff, Status
from irlens_tui.diff.rewrites.grouping import Rewrite, find_rewrites
from irlens_tui.diff.rewrites.places import with_places
from irlens_tui.diff.rewrites.sites import Site
from irlens_tui.diff.rewrites.wiring import edit_in_place
from irlens_tui.diff.rewrites.wording import moves_heading, title, where
from irlens_tui.ir.module_path import ModulePath
from irlens_tui.model.stack import Frame, best_frame
from irlens_tui.model.wording import plural
from irlens_tui.workspace.tree import Entry

SourceLine = tuple[bool, str, int]
"""Whether it is in the new source, its file, and its number."""

_LARGE_SITE = 30
_RETYPED = "retyped"


def rewrite_rows(
    diff: Diff,
    step: Entry,
    known_lines: Collection[SourceLine] | None = None,
    *,
    only_run: Status | None = None,
    is_shown: bool = True,
) -> list[Row]:
    """List a diff's rewrites. Those that change which ops there are come first, and mere retyping last.

    With `known_lines`, list only those that change the ops at another source line. `is_shown` says whether
    selecting the step shows this diff. `only_run` is `added` or `removed` if the diff is not between the
    runs, but shows what a step did in the one run that has it.
    """
    rewrites = find_rewrites(diff)
    if known_lines is not None:
        rewrites = rewrites._replace(
            found=[each for each in rewrites.found if _is_news(diff, each, known_lines)]
        )
    listed = with_places(rewrites, of_a_pass=False).found if rewrites.found else []
    edits = [each for each in listed if not (each.is_plain_text or _only_retypes(each))]
    edits.sort(key=lambda rewrite: not _changes_ops(rewrite))
    rows = [_placed(diff, [rewrite], _row(diff, rewrite, step), only_run) for rewrite in edits]
    if retyped := [each for each in listed if _only_retypes(each)]:
        rows.append(_placed(diff, retyped, _retyping(diff, retyped, step), only_run))
    rows += [_plain_lines(diff, rewrite, step) for rewrite in listed if rewrite.is_plain_text]
    if not rows and known_lines is None and diff.moved_lines:
        rows.append(Row("rewrite", moves_heading(diff).title, "moved", entry=step))
    if not is_shown:
        rows = [row._replace(step_line=None) for row in rows]
    return [row._replace(is_own_step=only_run is not None) for row in rows]


def lines_touched(diff: Diff) -> set[SourceLine]:
    """Collect the source lines of all the statements that differ."""
    old = {diff.old.frames(row.old) for row in diff.changes if row.old != NONE}
    new = {diff.new.frames(row.new) for row in diff.changes if row.new != NONE}
    return {*_lines_of(False, old), *_lines_of(True, new)}


def _only_retypes(rewrite: Rewrite) -> bool:
    return not rewrite.is_plain_text and edit_in_place(rewrite.example) is Change.TYPE


def _changes_ops(rewrite: Rewrite) -> bool:
    return sorted(rewrite.removed_ops) != sorted(rewrite.added_ops)


def _is_news(diff: Diff, rewrite: Rewrite, known_lines: Collection[SourceLine]) -> bool:
    """Say whether a rewrite changes ops, and its example has source lines, none of which differed before."""
    site = rewrite.example
    lines = [*_lines(diff, False, site.old), *_lines(diff, True, site.new)]
    return _changes_ops(rewrite) and bool(lines) and not any(line in known_lines for line in lines)


def _lines(diff: Diff, on_new: bool, statements: Iterable[int]) -> list[SourceLine]:
    document = diff.new if on_new else diff.old
    return _lines_of(on_new, map(document.frames, statements))


def _lines_of(on_new: bool, stacks: Iterable[Sequence[Frame]]) -> list[SourceLine]:
    frames = map(best_frame, stacks)
    return [(on_new, frame.file, frame.line) for frame in frames if frame and frame.line]


def _site_line(diff: Diff, site: Site) -> SourceLine | None:
    """Find the line of a site. A fusion spans many lines, and an op that is new in it marks the edit."""
    old_ops = {diff.old.statements[index].op for index in site.old}
    newcomers = [index for index in site.new if diff.new.statements[index].op not in old_ops]
    for on_new, statements in ((True, newcomers), (True, site.new), (False, site.old)):
        if lines := _lines(diff, on_new, sorted(statements)):
            return lines[-1]
    return None


def _retyping(diff: Diff, rewrites: Sequence[Rewrite], step: Entry) -> Row:
    """Describe the sites where only a type or a layout changed, by the first one that states its types."""
    for site in (rewrite.example for rewrite in rewrites):
        old = diff.old.graph.op_at(site.old[0]).types
        new = diff.new.graph.op_at(site.new[0]).types
        for before, after in zip(old, new, strict=False):
            with_layout = spelt(before) == spelt(after)
            was = spelt(before, with_layout)
            now = spelt(after, with_layout)
            if was != now:
                return Row("rewrite", f"other types, such as {was} → {now}", _RETYPED, was, now, step)
    return Row("rewrite", "other types or layouts", _RETYPED, entry=step)


def _plain_lines(diff: Diff, rewrite: Rewrite, step: Entry) -> Row:
    site = rewrite.example
    text = plural(max(len(site.old), len(site.new)), "changed line")
    first = site._replace(old=sorted(site.old)[:1], new=sorted(site.new)[:1])
    return _at(diff, first, Row("rewrite", text, "changed lines", entry=step))


def _row(diff: Diff, rewrite: Rewrite, step: Entry) -> Row:
    name = title(diff, rewrite)
    return Row("rewrite", name, name, rewrite.removed_ops, rewrite.added_ops, step)


def _placed(diff: Diff, rewrites: Sequence[Rewrite], row: Row, only_run: Status | None) -> Row:
    """Add how many sites a row has, and where they are."""
    sites = [site for rewrite in rewrites for site in rewrite.sites]
    clauses = [row.text, f"at {plural(len(sites), 'site')}"]
    lines = Counter(filter(None, (_site_line(diff, site) for site in sites)))
    if lines:
        on_new, file, line = lines.most_common(1)[0][0]
        place = f"{posixpath.basename(file)}:{line}"
        if only_run == "added" or (only_run is None and on_new):
            row = row._replace(file=file, line=line)
        elif only_run is None:
            place = f"the old {place}"
        if len(lines) > 1:
            place += f" and {plural(len(lines) - 1, 'more line')}"
        clauses.append(place)
    if modules := where([module for rewrite in rewrites for module in _modules(diff, rewrite)]):
        clauses.append(modules)
    return _at(diff, sites[0], row._replace(text=", ".join(clauses)))


def _modules(diff: Diff, rewrite: Rewrite) -> Sequence[ModulePath]:
    """List the module of each site. Layers that came or went are one large site, which has many."""
    site = rewrite.example
    if not rewrite.modules or len(rewrite.sites) > 1 or len(site.old) + len(site.new) < _LARGE_SITE:
        return rewrite.modules
    modules = [*map(diff.old.module_of, site.old), *map(diff.new.module_of, site.new)]
    return [module for module in modules if module]


def _at(diff: Diff, site: Site, row: Row) -> Row:
    if site.new:
        return row._replace(step_line=diff.new.statements[max(site.new)].line)
    if site.old:
        return row._replace(step_line=diff.old.statements[max(site.old)].line, on_new=False)
    return row
