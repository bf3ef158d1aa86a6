"""A real model's passes, beside `git diff --numstat` of the same pairs."""

import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from tests.benchmarks import measure
from tests.benchmarks.inputs import program
from tests.benchmarks.rows import Row
from tests.helpers import CORPUS, opened

READING_SECONDS = 1.5
REAL_LOGS = [
    ("64 MB of clang -O3", "llvm-c-codec-O3-g", "shufflevector"),
    ("60 MB of IREE", "mlir-iree-decoder", "math.rsqrt"),
]
LARGE_STEPS = ["37 fusion", "38 fusion-wrapper", "40 cse", "42 algsimp", "43 dce"]
"""Those that `}` leads through from step 34. Each has about 30,000 lines."""


def git_diffs(files):
    commands = (
        shlex.join([program("git"), "diff", "--no-index", "--numstat", *map(str, pair)])
        for pair in pairwise(files)
    )
    return ["sh", "-c", "; ".join(commands)]


def pass_files(dump):
    return sorted(dump.glob("*.[0-9][0-9][0-9][0-9].*.txt"))


def changes(dump):
    return measure.irlens("ls", "--changes", "--no-cache", dump)


def pass_commands(inputs):
    dump = inputs.deep_train()
    blame = measure.irlens("blame", "--find", "rsqrt", "--no-cache", dump)
    cached = measure.irlens("ls", "--changes", dump)
    measure.run_once(cached)
    listing, blaming, again, git = measure.in_turns(changes(dump), blame, cached, git_diffs(pass_files(dump)))
    yield Row("`ls --changes`, 48 layers", listing.seconds, "s", 4, git.seconds, "git diff")
    yield Row("Its memory, forks included", measure.peak_of_all_processes(changes(dump)), "MB", 250)
    yield Row("`ls --changes` again, counts cached", again.seconds, "s", 1, git.seconds, "git diff")
    yield Row("`blame --find`, 48 layers", blaming.seconds, "s", 3, git.seconds, "git diff")
    yield Row("Its memory, forks included", measure.peak_of_all_processes(blame), "MB", 250)


def log_rows(title, log, pattern):
    """Yield CPU seconds beside git's for each dump and the last one of its function. They take turns."""
    floor_command = [sys.executable, CORPUS.parent / "tools/git_floor.py", log]
    blame = measure.irlens("blame", "--find", pattern, "--no-cache", log)
    turns = [
        (
            float(subprocess.check_output(floor_command)),
            measure.run_once(changes(log)).cpu_seconds,
            measure.run_once(blame).cpu_seconds,
        )
        for _ in range(measure.RUNS)
    ]
    floor, listing, blaming = map(statistics.median, zip(*turns, strict=True))
    yield Row(f"`ls --changes`, {title}", listing, "CPU s", 12, floor, "git diff")
    yield Row(f"`blame --find {pattern}`, {title}", blaming, "CPU s", 6, floor, "git diff")


def real_logs(inputs):
    for title, name, pattern in REAL_LOGS:
        yield from log_rows(title, inputs.real_log(name), pattern)


def module_scope(inputs):
    """Yield the rows of a log in which each dump is the whole module, and so has a matching line."""
    yield from log_rows("25 MB of whole LLVM modules", inputs.recorded("zlib", "enough.log"), "llvm.memset")


def write_steps(trace, folder):
    folder.mkdir()
    for entry in opened(trace).tree.walk():
        if entry.node.kind == "step" and entry.node.text:
            (folder / entry.id.replace("/", " ")[:200]).write_text(entry.node.text().content)


def fx_row(title, traces):
    """Measure the CPU seconds of `diff` on two traces, beside git's for the texts of their steps."""
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, "old"), Path(scratch, "new")]
        for trace, folder in zip(traces, folders, strict=True):
            write_steps(trace, folder)
        ours, git = measure.in_turns(
            measure.irlens("diff", "--no-cache", *traces), [program("git"), "diff", "--no-index", *folders]
        )
    return Row(f"`diff`, 32 layers, {title}", ours.cpu_seconds, "CPU s", 15, git.cpu_seconds, "git diff")


def fx_runs(inputs):
    for title, name in (("one constant changed", "llama32-edited"), ("another activation", "llama32-gelu")):
        yield fx_row(title, [inputs.recorded("llama32"), inputs.recorded(name)])


def history_row(title, dump):
    """Follow the first `rsqrt` of a dump's optimised module back through its passes."""
    lines = next(dump.glob("*after_optimizations.txt")).read_text().split("\n")
    line = next(number for number, text in enumerate(lines, 1) if " rsqrt(" in text)
    command = measure.irlens("blame", "--no-cache", dump, "--at", "after_optimizations", "--line", line)
    cost, start = measure.in_turns(command, measure.irlens("ls", "--no-cache", dump))
    return Row(
        f"History of a line once it is open, {title}", cost.cpu_seconds - start.cpu_seconds, "CPU s", 0.4
    )


def history(inputs):
    yield history_row("48 layers", inputs.deep_train())
    yield history_row("2 layers of flax", inputs.recorded("flax"))


def large_steps(inputs):
    """Yield the memory for 59,000 lines a step. Its limit is in proportion to 250 MB for 70,000."""
    peak = measure.peak_of_all_processes(changes(inputs.deep_train(2)))
    yield Row("Memory of `ls --changes`, 59,000 lines a step", peak, "MB", 210)


def at_step_34(dump):
    return measure.browser(dump, "--at", "0034.dot-library-rewriter")


def next_change(terminal, step):
    """Measure the seconds until the top line has the step's name and its counts."""
    _ = terminal.text
    sent = time.perf_counter()
    terminal.send("}")
    return (
        terminal.wait_until(lambda: f"{step}  " in (top := terminal.text.partition("\n")[0]) and " +" in top)
        - sent
    )


def pass_keys(inputs):
    dump = inputs.deep_train()
    times = []
    with at_step_34(dump) as terminal:
        terminal.wait_for("rewrite 1/")
        for step in LARGE_STEPS:
            terminal.settle(READING_SECONDS, limit=READING_SECONDS)
            times.append(next_change(terminal, step))
        terminal.settle(3)
        peak = terminal.peak_mb()
    (git,) = measure.in_turns(git_diffs(pass_files(dump)[39:41]))
    yield Row(
        "`}` on 30,000 lines, after reading", statistics.median(times), "s", 10, git.seconds, "git diff"
    )
    yield Row("The slowest of five", max(times), "s", 0.5)
    yield Row("Browser memory: 48 layers", peak, "MB", 250)


def ten_times_the_lines(inputs):
    """Instructions grow tenfold. Time grows more where only the smaller dump fits the processor's cache."""
    large, small = (measure.run_once(changes(inputs.deep_train(times))) for times in (10, 1))
    yield Row("`ls --changes`, 480 layers", large.seconds, "s", 10, small.seconds, "48 layers")
    yield Row("Its memory", large.megabytes, "MB", 10, small.megabytes, "48 layers")
    with at_step_34(inputs.deep_train(10)) as terminal:
        terminal.wait_for("rewrite 1/")
        slowest = max(measure.redraw(terminal, key)[0] for key in "jk" * 20)
    yield Row("Slowest key while the next step is prepared", slowest, "s", 0.5)


def two_runs(inputs):
    old, new = (inputs.norm_run(name) for name in ("before", "after"))
    first, floor = measure.first_screen(new, "--against", old)
    yield Row("First difference of two 500 MB traces", first, "s", 5, floor, "empty app")


BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        pass_commands,
        real_logs,
        module_scope,
        fx_runs,
        history,
        large_steps,
        pass_keys,
        ten_times_the_lines,
        two_runs,
    )
}
