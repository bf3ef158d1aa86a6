"""The command with no name: open the browser."""

import ctypes
import os
import stat
import threading
import time
from collections.abc import Sequence

import click

from irlens_tui import __version__
from irlens_tui.cli.command_names import command_meant_by
from irlens_tui.cli.options import Opening, against_option, check_pipes_whole, opening_options
from irlens_tui.report.output import warn
from irlens_tui.terminal.clipboard import ROUTES
from irlens_tui.terminal.colours import COLOUR_SCHEMES
from irlens_tui.terminal.tty import claim_terminal
from irlens_tui.workspace.recognise import is_one_text
from irlens_tui.workspace.workspace import Workspace

_PATIENCE_SECONDS = 0.5
"""How long to wait for a bad input to show itself, so that its error needs no full screen."""
_START_UP_SECONDS = 2.0
_THREADS_NEEDED = 4
"""For the screen, the keys, noticing a hang-up, and one task."""
_M_ARENA_MAX = -8
_M_MMAP_THRESHOLD = -3
_OWN_PAGES_FROM = 2 << 20
"""Above a scan's blocks, and below a large step's text."""


@click.command("irlens-tui", options_metavar="[record|ls|show|diff|stats|blame|layout] [OPTIONS]")
@opening_options
@against_option
@click.option("--follow", is_flag=True, help="Keep reading while the job writes.")
@click.option(
    "--colors", type=click.Choice(COLOUR_SCHEMES), envvar="IRLENS_COLORS", help="The colour scheme."
)
@click.option(
    "--clipboard",
    type=click.Choice(ROUTES),
    default="auto",
    envvar="IRLENS_CLIPBOARD",
    help="How `y` copies.",
)
@click.version_option(__version__, prog_name="irlens-tui", message="%(prog)s %(version)s")
def command(opening: Opening, against: str | None, follow: bool, colors: str | None, clipboard: str) -> int:
    """Browse ML-compiler traces: what did this pass do to my code?

    PATH is a file, a folder, a tar or zip archive, or - for stdin; plain or compressed. It can hold
    tritonparse traces, Triton cache or dump folders, TORCH_TRACE or TORCH_LOGS output, Inductor's cache,
    tlparse, vLLM or TORCH_COMPILE_DEBUG folders, XLA dumps, MLIR or LLVM pass logs, nvFuser dumps,
    single or numbered IR files, jaxprs, or xplane, Kineto and Nsight profiles.

    \b
    Examples:
      irlens-tui --demo
      irlens-tui trace.ndjson profile.json        browse; ? lists the keys
      irlens-tui old.hlo new.hlo                  the diff of two IR files
      irlens-tui today/ --against yesterday/      compare two runs
      MLIR_ENABLE_DUMP=1 python x.py 2>&1 | irlens-tui -

    \b
    Commands, each with its own --help (try them with --demo in place of a path):
      irlens-tui record -- python train.py        run a job, then browse what it compiled
      irlens-tui ls    trace.ndjson --changes     the tree
      irlens-tui show  trace.ndjson --at ID       one text
      irlens-tui diff  golden.txt new.txt         exit 0 if nothing really changed
      irlens-tui stats trace.ndjson               kernels; --table has findings and more
      irlens-tui blame dump/ --find all-gather    which pass added or removed it
      irlens-tui layout 'tensor<64xf16, ...>'     which thread holds each element
      irlens-tui git-diff ...                     git's diff driver
    """
    _refuse_mistyped_command(opening.paths)
    if not opening.paths and _is_piped_into():
        opening = opening._replace(paths=["-"])
    may_be_sides = len(opening.paths) == 2 and not (against or follow or opening.at)
    if may_be_sides and all(map(is_one_text, opening.paths)):
        against = opening.paths[0]
        opening = opening._replace(paths=opening.paths[1:])
    workspace = opening.workspace(against, follow)
    # The first screen gets the interpreter; the app then lifts this.
    workspace.pause(_START_UP_SECONDS)
    _share_one_heap()
    try:
        workspace.start()
        _wait_for_first_batch(workspace)
        claim_terminal()
        _check_threads()
        from irlens_tui.ui.launch import make_app
        from irlens_tui.ui.session.settings import Settings

        select = opening.select if opening.at or opening.replay else None
        settings = Settings(
            select=select,
            at=opening.at,
            replay=opening.replay,
            python=opening.python,
            colours=colors,
            clipboard=clipboard,
            demo=opening.demo,
            greeting="" if against else opening.merge_note(),
            follow=follow,
        )
        app = make_app(workspace, settings)
    except BaseException:
        _close(workspace)
        raise
    del workspace  # Or the first reading would stay in memory after a reload.
    try:
        app.run()
    finally:
        _close(app.workspace)
    if app.failure:
        raise app.failure
    check_pipes_whole(app.workspace)
    return app.return_code or 0


def _refuse_mistyped_command(paths: Sequence[str]) -> None:
    """Raise UsageError if a path that does not exist looks like a command."""
    for path in paths:
        meant = command_meant_by(path)
        if meant == path:
            raise click.UsageError(f"the command comes first: irlens-tui {meant} ...")
        if meant:
            raise click.UsageError(
                f"there is no command or file called {path}. Did you mean `irlens-tui {meant}`?"
            )


def _is_piped_into() -> bool:
    """Say whether this is `job | irlens-tui` at a terminal, which means the same as with `-`."""
    return os.isatty(1) and stat.S_ISFIFO(os.fstat(0).st_mode)


def _close(workspace: Workspace) -> None:
    """Stop reading, and leave the problems on the terminal."""
    workspace.close()
    for problem in workspace.health().problems if not workspace.is_empty() else ():
        warn(str(problem))
    if not all(spool.drained.is_set() for spool in workspace.spools()):
        warn("the job that writes to the pipe runs on, and its output is discarded; ctrl+c stops it")


def _check_threads() -> None:
    """Fail before the terminal is changed: Textual does not restore it if its own threads cannot start."""
    release = threading.Event()
    threads = [threading.Thread(target=release.wait, daemon=True) for _ in range(_THREADS_NEEDED)]
    try:
        for thread in threads:
            thread.start()
    finally:
        release.set()
    for thread in threads:
        thread.join()


def _share_one_heap() -> None:
    """Make all threads share one heap.

    glibc gives each thread a heap that keeps what was freed, and every task is a thread.
    """
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)
        # Large texts come and go with each step, and would leave holes in the heap that it cannot give back.
        mallopt(_M_MMAP_THRESHOLD, _OWN_PAGES_FROM)


def _wait_for_first_batch(workspace: Workspace) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    news = threading.Event()
    workspace.subscribe(news.set)
    while workspace.is_empty() and time.monotonic() < deadline:
        workspace.check_not_empty()
        news.wait(deadline - time.monotonic())
        news.clear()
