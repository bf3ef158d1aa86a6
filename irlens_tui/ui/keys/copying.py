"""Copying to the user's clipboard, and the ways out when that does not work."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from typing import NamedTuple

from irlens_tui.analysis.about import config_of, producer_of
from irlens_tui.diff.result import Row
from irlens_tui.diff.short_hunks import evenly_framed
from irlens_tui.model.wording import plural
from irlens_tui.report.files import write_private
from irlens_tui.report.output import encode
from irlens_tui.report.page import text_line
from irlens_tui.report.rewrites import markdown, rewrite_lines
from irlens_tui.report.unified import RowWriter, UnifiedLine, hunk_lines, is_patch, plain, preamble
from irlens_tui.terminal.clipboard import deliver
from irlens_tui.terminal.safe_text import safe_lines
from irlens_tui.ui.kit.actions import Action, CannotAct, Hint
from irlens_tui.ui.session.session import Session
from irlens_tui.ui.session.step import Step
from irlens_tui.ui.viewer.rewrite_sheet import RewriteSheet
from irlens_tui.views.bug_report import bug_report, has_failed
from irlens_tui.workspace.two_runs import TwoRuns

_MOUSE = "\x1b[?1000{0}\x1b[?1003{0}\x1b[?1015{0}\x1b[?1006{0}"
"""With `l`, the terminal gets the mouse back; with `h`, we take it again."""


class Clip(NamedTuple):
    name: str
    suffix: str
    text: Callable[[], str]
    """Called off the UI thread."""


class CopyKeys:
    def __init__(self, session: Session, write: Callable[[str], None]) -> None:
        self._session = session
        self._viewer = session.viewer
        self._write = write
        self._copying = session.tasks.new(awaited=True)
        self._just_copied: Clip | None = None

    def forget(self) -> None:
        """Forget the last copy, since `W` writes it to a file only if it is the very next key."""
        self._just_copied = None

    def actions(self) -> list[Action]:
        hunk = whole = None
        if self._viewer.selection:
            hunk = Hint(2, "y", "copy selection")
        elif self._viewer.sheet.hunks:
            hunk = Hint(15, "y", "copy")
        else:
            whole = Hint(15, "Y", "copy")
        return [
            Action("y", "copy the hunk, the rewrite or the selection", lambda: self.copy(self._hunk()), hunk),
            Action("Y", "copy the whole diff, or the whole text", lambda: self.copy(self._whole()), whole),
            Action("M", "copy the diff, or a failure, as Markdown", lambda: self.copy(self._markdown())),
            self.writing(),
            Action("P", "plain text for selecting with the mouse", self._show_bare),
        ]

    def writing(self) -> Action:
        return Action("W", "write the selection, the last copy or the diff to a file", self._write_file)

    def copy(self, clip: Clip) -> None:
        route = self._session.settings.clipboard

        def work() -> tuple[str, str]:
            text = clip.text()
            what = plural(text.count("\n"), "line")
            delivery = deliver(encode(text), route, os.environ)
            said = delivery.message.format(what)
            if delivery.needs_file:
                path = write_private(clip.name, clip.suffix, text)
                if said:
                    said += f". It is also in {path}"
                else:
                    said = f"Not sent to the clipboard; wrote {what} to {path}"
            elif not delivery.confirmed:
                said += ". Not there? W writes a file"
            return delivery.sequence, said

        def done(result: tuple[str, str]) -> None:
            self._write(result[0])
            self._session.say(result[1])

        self._just_copied = clip
        self._viewer.end_selection()
        self._copying.run(work, done)

    def _step(self) -> Step:
        step = self._session.step
        if step is None or not step.sheet.rows:
            raise CannotAct("There is no text here")
        return step

    def _clip(self, step: Step, lines: Callable[[], Iterable[UnifiedLine]], which: str) -> Clip:
        diff = step.sheet.diff
        (old, new) = step.pair.names
        assert diff is not None
        place = " ▸ ".join(self._session.labels.path(step.entry)[:-1])
        title = f"{' → '.join(step.titles)}, {which}"
        if place:
            title = f"{place}: {title}"
        head = list(preamble(diff, old or "/dev/null", new or "/dev/null", title))
        return Clip(step.entry.id, ".diff", lambda: plain(chain(head, lines())))

    def _diff_clip(self, step: Step, hunks: list[range], which: str) -> Clip:
        assert step.sheet.diff is not None
        return self._clip(step, partial(hunk_lines, step.sheet.diff, hunks), which)

    def _rewrite(self, step: Step, sheet: RewriteSheet) -> Clip:
        viewer = self._viewer
        rewrites = sheet.rewrites
        if viewer.selection:
            lines = [sheet.lines[at] for at in viewer.selection]
            rows = list(dict.fromkeys(row for line in lines for row in (line.old, line.new) if row))
            return self._clip(step, lambda: RowWriter(rewrites.diff).lines(rows), "selected lines")
        rewrite = sheet.rewrite_at(viewer.cursor)
        if rewrite is None:
            raise CannotAct("Moves are no rewrite: enter shows them in place, where y copies them")
        which = f"rewrite {sheet.hunk_at(viewer.cursor) + 1} of {len(rewrites.found)}"
        return self._clip(step, partial(rewrite_lines, rewrites, [rewrite]), which)

    def _hunk(self) -> Clip:
        step = self._step()
        viewer = self._viewer
        sheet = step.sheet
        if step.rewrites and viewer.by_rewrite:
            return self._rewrite(step, step.rewrites)
        if viewer.selection:
            return self._selection(step)
        if not sheet.hunks:
            raise CannotAct("There is no hunk here: v selects lines, and Y copies the whole text")
        at = max(0, sheet.hunk_at(viewer.cursor))
        hunk = sheet.hunks[at]
        if sheet.diff and is_patch(sheet.diff) and hunk not in sheet.diff.hunks():
            hunk = evenly_framed(sheet.diff, hunk)
        return self._diff_clip(step, [hunk], f"hunk {at + 1} of {len(sheet.hunks)}")

    def _selection(self, step: Step) -> Clip:
        """Return the selected lines as a diff or, where one text is shown, as text."""
        sheet = step.sheet
        place = self._viewer.place
        lines = [sheet.lines[at] for at in self._viewer.selection]
        if sheet.hunks and sheet.mode != "single":
            spans = [sheet.rows_of(line) for line in lines]
            whole = range(min(span.start for span in spans), max(span.stop for span in spans))
            return self._diff_clip(step, [whole], "selected lines")
        on_new = place.on_new if place else True
        rows: list[Row] = []
        for line in lines:
            if line.fold:
                rows += sheet.rows[line.fold.start : line.fold.stop]
            elif row := line.row(on_new):
                rows.append(row)

        def text() -> str:
            return "".join(f"{safe_lines(sheet.full_text(row, on_new))}\n" for row in rows)

        return Clip(step.entry.id, ".txt", text)

    def _whole(self) -> Clip:
        step = self._step()
        place = self._viewer.place
        if step.sheet.diff and step.sheet.diff.changes:
            hunks = step.sheet.diff.hunks()
            return self._diff_clip(step, hunks, f"all {plural(len(hunks), 'hunk')}")
        document = step.sheet.document(place.on_new if place else True)
        return Clip(step.entry.id, ".txt", lambda: safe_lines(document.text.content))

    def _markdown(self) -> Clip:
        runs = self._session.workspace
        if isinstance(runs, TwoRuns) and self._session.step and self._session.step.is_overview:
            from irlens_tui.views.overview.summary import markdown_of  # Only two runs need its imports.

            return Clip("summary", ".md", partial(markdown_of, runs, self._session.step.entry))
        if self._session.step and has_failed(self._session.step.entry):
            failed = self._session.step.entry
            return Clip(failed.id, ".md", partial(bug_report, runs, failed))
        step = self._step()
        if step.rewrites is None:
            raise CannotAct("There is no diff here to summarise")
        old, new = (name or "(absent)" for name in step.pair.names)
        rewrites = step.rewrites.rewrites
        entries = [entry for entry in (step.pair.old, step.pair.new) if entry]

        def text() -> str:
            made_by = (", ".join(filter(None, (producer_of(entry), config_of(entry)))) for entry in entries)
            about = " → ".join(dict.fromkeys(filter(None, made_by)))
            return markdown(rewrites, old, new, ", ".join(step.verdict), about)

        return Clip(step.entry.id, ".md", text)

    def _write_file(self) -> None:
        clip = self._hunk() if self._viewer.selection else self._just_copied or self._whole()
        self._viewer.end_selection()

        def work() -> str:
            text = clip.text()
            lines = plural(text.count("\n"), "line")
            return f"Wrote {lines} to {write_private(clip.name, clip.suffix, text)}"

        self._copying.run(work, self._session.say)

    def _show_bare(self) -> None:
        viewer = self._viewer
        picker = self._session.picker
        clip = self._hunk() if viewer.selection or self._step().sheet.hunks else self._whole()
        width = max(1, self._viewer.app.size.width)

        def show(text: str) -> None:
            rows = (
                line[at : at + width] for line in text.split("\n") for at in range(0, len(line) or 1, width)
            )
            title = "Select with the mouse; esc returns"
            take_mouse = partial(self._write, _MOUSE.format("h"))
            picker.show(title, map(text_line, rows), "tall bare", closed=take_mouse)
            self._write(_MOUSE.format("l"))

        self._copying.run(clip.text, show)
