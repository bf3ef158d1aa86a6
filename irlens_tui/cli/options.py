"""The options that several commands share, and opening the inputs that they describe."""

import functools
import os
import shlex
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import click

from irlens_tui.cli import ERROR
from irlens_tui.model.problem import Problem, TraceError
from irlens_tui.report.output import Output, warn
from irlens_tui.storage.source import DEFAULT_MAX_RECORD_MB, ReadOptions
from irlens_tui.workspace.ids import NoSuchId, find
from irlens_tui.workspace.replay import replay
from irlens_tui.workspace.run import Run
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import Side, TwoRuns
from irlens_tui.workspace.workspace import Workspace

Command = Callable[..., Any]

json_option = click.option("--json", "as_json", is_flag=True, help="One JSON object to a line.")
_PATH = click.Path(readable=False)
"""Has the shell complete file names. It checks nothing, since opening the file gives the better message."""
_DEMO = os.path.join(os.path.dirname(os.path.dirname(__file__)), "demo")

against_option = click.option("--against", metavar="OLD", type=_PATH, help="Compare with this file or run.")


class Opening(NamedTuple):
    paths: Sequence[str]
    at: str | None
    replay: bool
    python: str
    cache: bool
    max_record_mb: int
    demo: bool

    def merge_note(self) -> str:
        """Say that two folders are read as one run, since the user may have meant to compare them."""
        if len(self.paths) != 2 or self.demo or not all(map(os.path.isdir, self.paths)):
            return ""
        old, new = map(shlex.quote, self.paths)
        return f"the two folders are merged into one tree; to compare them, use {new} --against {old}"

    def workspace(self, against: str | None = None, follow: bool = False) -> Workspace:
        """Make the workspace, which has read nothing yet."""
        if not self.paths:
            raise click.UsageError("give a trace file or folder, or - for stdin, or try --demo")
        options = ReadOptions(follow, self.cache, self.max_record_mb << 20)
        if against is None:
            if note := self.merge_note():
                warn(note)
            return Run(self.paths, options)
        if follow:
            raise click.UsageError("--follow and --against cannot be used together")
        if against == "-" and "-" in self.paths:
            raise click.UsageError("only one side can be stdin")
        old, new = (Side(Run(paths, options, any_text=True)) for paths in ([against], self.paths))
        return TwoRuns(old, new, self._replay_side if self.replay else None)

    def select(self, workspace: Workspace) -> Entry | None:
        """Find the entry that `--at` names, after any replay that it needs."""
        if self.replay and not workspace.has_two_runs:
            self._replay_side(workspace)
        if not self.at:
            return None
        try:
            return find(workspace, self.at, release=True)
        except NoSuchId:
            if not isinstance(workspace, TwoRuns):
                raise
            # The tree has the new run's ids, but the output shows the old run's too.
            return workspace.standing_for(find(workspace.old.workspace, self.at))

    def _replay_side(self, workspace: Workspace) -> None:
        top = _nearest(workspace, self.at) if self.at else None
        around = [*(top.lineage() if top else ()), *workspace.tree.walk(top)]
        kernels = [entry for entry in around if entry.node.replay]
        if not kernels:
            raise TraceError("--replay needs a Triton kernel with a recorded ttir, and none is selected")
        for kernel in kernels:
            try:
                replay(workspace.tree, kernel, self.python)
            except TraceError as error:
                if kernel is kernels[0]:
                    raise
                workspace.tree.merge([Problem(kernel.id, str(error))])


def finish(out: Output, workspace: Workspace) -> int:
    """End a command: list the problems, and return the exit code."""
    out.flush()
    health = workspace.health()
    for problem in health.problems:
        warn(str(problem))
    check_pipes_whole(workspace)
    return ERROR if health.refused else 0


def check_pipes_whole(workspace: Workspace) -> None:
    """Raise TraceError if part of a pipe was dropped, since no answer then covers the whole input."""
    if any(spool.error for spool in workspace.spools()):
        raise TraceError("only the start of the pipe was read, so the result is incomplete")


def _nearest(workspace: Workspace, wanted: str) -> Entry:
    """Find an id's entry or the nearest above it, since it can name a pass that only the replay will add."""
    try:
        return find(workspace, wanted)
    except NoSuchId:
        if "/" not in wanted.strip("/"):
            raise
        return _nearest(workspace, wanted.strip("/").rpartition("/")[0])


def opening_options(command: Command) -> Command:
    """Gather the shared options into the command's first argument, an Opening."""

    @click.argument("paths", nargs=-1, metavar="PATH...", type=_PATH)
    @click.option("--demo", is_flag=True, help="Read the bundled samples.")
    @click.option("--at", metavar="ID", help="An id from `ls`, or a unique end or part of one.")
    @click.option(
        "--replay", is_flag=True, help="Recompile the selected Triton kernels, to get their passes."
    )
    @click.option(
        "--python",
        metavar="PATH",
        type=_PATH,
        default="python",
        help="The Python that has Triton, for a replay.",
    )
    @click.option("--no-cache", is_flag=True, help="Neither read nor write the index cache.")
    @click.option(
        "--max-record-mb",
        metavar="N",
        type=click.IntRange(min=1),
        default=DEFAULT_MAX_RECORD_MB,
        show_default=True,
        help="Refuse a larger record or text.",
    )
    @functools.wraps(command)
    def gathered(
        paths: Sequence[str],
        demo: bool,
        at: str | None,
        replay: bool,
        python: str,
        no_cache: bool,
        max_record_mb: int,
        **other_options: Any,
    ) -> Any:
        if demo:
            paths = [*paths, _DEMO]
        return command(Opening(paths, at, replay, python, not no_cache, max_record_mb, demo), **other_options)

    return gathered
