"""Run a job, and keep what its compilers did."""

import os
import shlex
import signal
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from irlens_tui.model.failure import report_failure
from irlens_tui.model.wording import listed, plural, size
from irlens_tui.record.folder import Recording
from irlens_tui.record.job import KILLED_BY_SIGNAL, recording_environment, run_job
from irlens_tui.report.output import warn

_CANNOT_RUN = 126
_NOT_FOUND = 127
_STOPPED_FROM_OUTSIDE = (KILLED_BY_SIGNAL + signal.SIGTERM, KILLED_BY_SIGNAL + signal.SIGHUP)
_NOTHING = (
    "nothing was compiled by Triton, torch.compile or JAX. "
    "A Python that runs with -I, -E or -S, or without our PYTHONPATH, is not seen"
)


@click.command("record", context_settings={"allow_interspersed_args": False})
@click.argument("job", nargs=-1, required=True, type=click.UNPROCESSED, metavar="-- COMMAND...")
@click.option(
    "-o", "--output", metavar="FOLDER", type=click.Path(), help="A new or empty folder. The default is dated."
)
@click.option("--open/--no-open", "opens", default=True, help="Browse the recording when the job has ended.")
@click.option("--light", is_flag=True, help="For large jobs: no passes or launches, and caches stay in use.")
def command(job: Sequence[str], output: str | None, opens: bool, light: bool) -> int:
    """Run a job unmodified, and record what Triton, torch.compile, vLLM and JAX compile.

    The job's input, output, signals and exit code pass through.

    \b
    Examples:
      irlens-tui record -- python train.py
      irlens-tui record -o before --no-open -- torchrun --nproc-per-node 2 train.py
    """
    recording = None
    environment = dict(os.environ)
    try:
        recording = Recording(output, job, light)
        environment = recording_environment(str(recording.folder), light)
    except OSError as error:
        warn(f"the job runs without being recorded: {error.filename or output}: {error.strerror}")
    try:
        exit_code = run_job(job, environment)
    except OSError as error:
        warn(f"{job[0]}: {error.strerror}")
        if recording:
            recording.discard()
        return _NOT_FOUND if isinstance(error, FileNotFoundError) else _CANNOT_RUN
    if recording and _finish(recording, exit_code) and opens and _is_watched(exit_code):
        _browse(recording.folder)
    return exit_code


def _browse(folder: Path) -> None:
    """Open the browser. Whatever becomes of it, the exit code stays the job's."""
    from irlens_tui.cli import browse

    try:
        browse.command.main(["--", str(folder)], "irlens-tui", standalone_mode=False)
    except Exception as error:
        warn(report_failure(error))


def _is_watched(exit_code: int) -> bool:
    """Say whether someone is at a terminal, and did not end the job from elsewhere."""
    if exit_code in _STOPPED_FROM_OUTSIDE or not (os.isatty(0) and os.isatty(1)):
        return False
    return os.tcgetpgrp(1) == os.getpgrp()  # A job in the background must not take the screen.


def _finish(recording: Recording, exit_code: int) -> bool:
    """Complete the recording and say what it holds. Return whether that is anything."""
    folder = recording.folder
    try:
        recording.finish(exit_code)
        contents = list(_contents(folder))
        total = recording.size()
    except OSError as error:
        warn(f"{folder}: the recording could not be completed: {error.strerror}")
        return False
    for problem in (*recording.manifest.problems, *recording.manifest.notes):
        warn(f"{folder}: {problem}")
    if not contents:
        warn(f"{folder}: {_NOTHING}")
        return False
    warn(f"recorded {listed(contents)} in {folder} ({size(total)})")
    warn(f"open it: irlens-tui {shlex.quote(str(folder))}")
    if previous := recording.previous():
        warn(f"compare it: irlens-tui {shlex.join([str(folder), '--against', str(previous)])}")
    return True


def _contents(folder: Path) -> Iterator[str]:
    """Count what each producer left, by the files alone."""
    if kernels := {
        digest for trace in folder.glob("triton/*_record_*") for digest in _values(trace, b'"hash":"')
    }:
        yield plural(len(kernels), "Triton kernel")
    traces = list(folder.glob("torch/*.log"))
    if graphs := sum(len(_values(trace, b'{"dynamo_output_graph": ')) for trace in traces):
        yield plural(graphs, "torch.compile graph")
    elif traces:
        yield plural(len(traces), "PyTorch trace")
    if modules := list(folder.glob("xla/*/*.before_optimizations.txt")):
        yield plural(len(modules), "XLA module")


def _values(trace: Path, field: bytes) -> list[bytes]:
    """Return the start of what follows a field, for each line of a trace that has it."""
    with trace.open("rb") as lines:
        return [line.partition(field)[2][:64] for line in lines if field in line]
