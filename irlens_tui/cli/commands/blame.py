"""Asks which steps made a line, added or removed matching lines, or touched what a source line became."""

import click

from irlens_tui.analysis.lineage.blame import blame
from irlens_tui.analysis.lineage.history import history_of_line
from irlens_tui.analysis.lineage.source_blame import SourceLine, blame_source
from irlens_tui.analysis.pattern import Pattern
from irlens_tui.analysis.unknowns import NOTHING_COMPARED, Unknowns
from irlens_tui.cli.options import Opening, finish, json_option, opening_options
from irlens_tui.model.problem import TraceError
from irlens_tui.model.text import line_count
from irlens_tui.report.blame import blame_lines, blame_record, blame_summary, history_lines, history_record
from irlens_tui.report.output import Output, warn
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace


@click.command("blame")
@opening_options
@click.option("--find", "pattern", metavar="REGEX", help="List the steps that add or remove matching lines.")
@click.option("--moves", is_flag=True, help="With --find, also list the steps that move such a line.")
@click.option("--source", metavar="FILE:LINE", help="Follow what came from this line of your program.")
@click.option("--show-lines", is_flag=True, help="With --source, print the lines that each step touched.")
@click.option(
    "--line", metavar="N", type=click.IntRange(min=1), help="Print the history of this line of the --at step."
)
@json_option
def command(
    opening: Opening,
    pattern: str | None,
    moves: bool,
    source: str | None,
    show_lines: bool,
    line: int | None,
    as_json: bool,
) -> int:
    """List the steps that add or remove matching lines, that touch a line of yours, or that made a line."""
    if [pattern, source, line].count(None) != 2 or (line and not opening.at):
        raise click.UsageError("give one of --find REGEX, --source FILE:LINE, or --at ID with --line N")
    if (moves and pattern is None) or (show_lines and source is None):
        raise click.UsageError("--moves goes with --find, and --show-lines with --source")
    # A mistake in these is reported before the trace is read.
    source_line = None if source is None else SourceLine.parse(source)
    wanted = None if pattern is None else Pattern(pattern)
    workspace = opening.workspace().read()
    answer = _Answer(workspace, opening.select(workspace), as_json)
    if source_line:
        answer.print_source(source_line, show_lines)
    elif wanted:
        answer.print_matches(wanted, pattern or "", moves)
    elif line:
        answer.print_history(line)
    if answer.unknowns:
        answer.out.flush()
        warn(answer.unknowns.summary())
    return finish(answer.out, workspace)


class _Answer:
    def __init__(self, workspace: Workspace, selected: Entry | None, as_json: bool) -> None:
        self._workspace = workspace
        self._selected = selected
        self._as_json = as_json
        self.out = Output()
        self.unknowns = Unknowns()

    def print_matches(self, pattern: Pattern, written: str, moves: bool) -> None:
        steps = self._workspace.tree.steps(self._selected, release=True)
        blamed = None
        for blamed in blame(self._workspace, pattern, steps, self.unknowns, moves):
            if self._as_json:
                self.out.json(blame_record(self._workspace, blamed, moves))
            else:
                self.out.lines(blame_lines(self._workspace, blamed, pattern))
            if self.out.closed:
                break
        if blamed is None and not self.unknowns.compared and not self.unknowns:
            warn(NOTHING_COMPARED)
        elif blamed is None:
            which = "none of the steps that were compared" if self.unknowns else "no step"
            does = "adds, removes or moves" if moves else "adds or removes"
            warn(f"{which} {does} a line that matches {written!r}")

    def print_source(self, source: SourceLine, show_lines: bool) -> None:
        steps = self._workspace.tree.steps(self._selected, release=True)
        blamed = None
        for blamed in blame_source(self._workspace, source, steps, self.unknowns):
            if self._as_json:
                self.out.json(blame_record(self._workspace, blamed, moves=False))
            elif show_lines:
                self.out.lines(blame_lines(self._workspace, blamed))
            else:
                self.out.lines([blame_summary(self._workspace, blamed)])
            if self.out.closed:
                break
        if blamed and not (self._as_json or show_lines):
            self.out.lines(["Add --show-lines to see the lines, and the note of any step marked *."])
        name = f"{source.file}:{source.line}"
        if blamed is None and self.unknowns.compared:
            warn(f"none of the steps that were compared touches what came from {name}")
        elif blamed is None:
            warn(f"no line of IR names {name} as its source; some dumps record no locations")

    def print_history(self, line: int) -> None:
        """Print the history of a line of the selected step, counted from 1."""
        step = self._selected
        if step is None or step.node.text is None:
            raise TraceError("--line needs --at to name a step that has a text; `irlens-tui ls` lists them")
        text = step.node.text()
        count = line_count(text.content)
        if line > count:
            raise TraceError(f"{step.id} has only {count} lines")
        rows = history_of_line(self._workspace, step, text, line - 1, self.unknowns)
        if not rows and not self.unknowns:
            raise TraceError(f"line {line} of {step.id} holds no code, so it has no history")
        for row in rows:
            if self._as_json:
                self.out.json(history_record(self._workspace, row))
            else:
                self.out.lines(history_lines(self._workspace, row))
