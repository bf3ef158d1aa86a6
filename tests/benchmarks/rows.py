"""The benchmarks. Each yields rows of the table: a figure, its baseline from the same run, and its limit."""

import shlex
import statistics
import tempfile
import time
from typing import NamedTuple

from irlens_tui.model.text import split_lines
from tests.benchmarks import measure
from tests.benchmarks.inputs import MATMUL, program
from tests.helpers import DATA, opened
from tests.terminal.pty_terminal import Terminal

GB = 1000


class Row(NamedTuple):
    work: str
    figure: float
    unit: str
    limit: float
    """For the figure; or with a baseline, for their ratio."""
    baseline: float | None = None
    baseline_name: str = ""


def first_diff_row(work, limit, *arguments):
    ours, floor = measure.first_screen(*arguments)
    return Row(f"First diff: {work}", ours, "s", limit, floor, "empty app")


def first_diff(inputs):
    yield first_diff_row("one small kernel", 1.7, MATMUL)
    yield first_diff_row("1 GB of NDJSON", 2, inputs.launches(GB))
    yield first_diff_row("1 GB of NDJSON, gzip", 2, inputs.launches(GB, ".gz"))
    yield first_diff_row("1 GB of TORCH_TRACE", 2, inputs.torch(GB))
    yield first_diff_row("1 GB MLIR log", 3, inputs.mlir_log())
    yield first_diff_row("20,000 HLO files", 3, inputs.hlo_folder())
    many, one = measure.first_screens(inputs.ranks(512), inputs.ranks(1))
    yield Row("First diff: 512 ranks", many, "s", 1.1, one, "one rank")
    graph, step = measure.first_screens(DATA / "nvfuser/big.dot.gz", MATMUL, text="% ─╯")
    yield Row("First screen: a 501-node graph", graph, "s", 1.1, step, "a Triton step")


def uncached_stats(path):
    return measure.irlens("stats", "--no-cache", path)


def stats(inputs):
    launches = inputs.launches(GB)
    kernels = inputs.kernels(GB)
    plain, packed, floor = measure.in_turns(
        uncached_stats(launches), uncached_stats(inputs.launches(GB, ".gz")), measure.orjson_lines(launches)
    )
    yield Row("`stats`, 1 GB of launches", plain.seconds, "s", 0.3, floor.seconds, "orjson")
    yield Row("`stats`, 1 GB of launches, gzip", packed.seconds, "s", 0.6, floor.seconds, "orjson")
    cost, floor = measure.in_turns(uncached_stats(kernels), measure.orjson_lines(kernels))
    yield Row("`stats`, 1 GB of 10,000 kernels", cost.seconds, "s", 1, floor.seconds, "orjson")
    yield Row("Its memory", cost.megabytes, "MB", 150)


def many_writers(inputs):
    many, few = measure.in_turns(*(uncached_stats(inputs.shared_log(count)) for count in (128, 32)))
    yield Row("`stats`, one log of 128 ranks", many.seconds, "s", 4.5, few.seconds, "32 ranks")
    yield Row("Its memory", many.megabytes, "MB", 150)


def findings(inputs):
    cost = measure.run_once([*uncached_stats(inputs.kernels(GB)), "--table", "findings"])
    yield Row("Memory of `stats --table findings`, 10,000 kernels", cost.megabytes, "MB", 250)


def memory(inputs):
    yield Row("Browser memory: 1 GB of launches", measure.browsing_memory(inputs.launches(GB)), "MB", 150)
    yield Row(
        "Browser memory: 1 GB of 10,000 kernels", measure.browsing_memory(inputs.kernels(GB)), "MB", 150
    )
    yield Row("Browser memory: 1 GB of TORCH_TRACE", measure.browsing_memory(inputs.torch(GB)), "MB", 150)
    yield Row("Browser memory: 1 GB MLIR log", measure.browsing_memory(inputs.mlir_log()), "MB", 200)
    yield Row("Browser memory: 20,000 HLO files", measure.browsing_memory(inputs.hlo_folder()), "MB", 200)


def ten_gigabytes(inputs):
    trace = inputs.launches(10 * GB)
    yield first_diff_row("10 GB of NDJSON", 2, trace)
    yield first_diff_row("10 GB of NDJSON, gzip", 2, inputs.launches(10 * GB, ".gz"))
    measure.load_into_page_cache(trace)
    large, small = measure.in_turns(uncached_stats(trace), uncached_stats(inputs.launches(GB)))
    yield Row("`stats`, 10 GB of launches", large.seconds, "s", 11, small.seconds, "1 GB")
    yield Row("Its memory", large.megabytes, "MB", 400)
    first = measure.run_once(measure.irlens("stats", trace))
    (again,) = measure.in_turns(measure.irlens("stats", trace))
    yield Row("`stats` again, index cached", again.seconds, "s", 0.1, first.seconds, "first time")
    yield Row(
        "Browser memory: 10 GB of launches, gzip",
        measure.browsing_memory(inputs.launches(10 * GB, ".gz")),
        "MB",
        400,
    )


def seeking(inputs):
    for name, path in (("gzip", inputs.kernels(GB, ".gz")), ("zstd frames", inputs.zstd_frames())):
        started = time.perf_counter()
        workspace = opened(path)
        whole = time.perf_counter() - started
        slowest = 0
        for variant in workspace.tree.root.children[0].children[::-311]:
            started = time.perf_counter()
            assert split_lines(workspace.tree.children(variant)[2].node.text().content)
            slowest = max(slowest, time.perf_counter() - started)
        yield Row(f"Slowest of 20 steps across 1 GB of {name}", slowest, "s", 0.05, whole, "reading it all")


def stepping(terminal):
    """Measure the median time and the most bytes, over every stage of three variants."""
    seconds, sizes = zip(*(measure.redraw(terminal, "]") for _ in range(12)), strict=True)
    return statistics.median(seconds), max(sizes)


def stepping_while_indexing(path):
    """A fast machine soon ends the scan, and later presses do not count."""
    with measure.browser(path) as terminal:
        terminal.wait_for(measure.FIRST_DIFF)
        terminal.settle(0.1, limit=0.3)
        for stage in ("llir", "ptx", "ttir", "ttgir"):
            seconds = measure.until_shown(terminal, "]", f"▸ {stage}  ")
            if "reading " in terminal.text:
                yield seconds
            terminal.settle(0.2, limit=0.2)


def keys(inputs):
    with Terminal(measure.BASELINE) as terminal:
        terminal.wait_for("ready")
        terminal.settle()
        floor = stepping(terminal)[0]
    with measure.browser(inputs.kernels(GB)) as terminal:
        measure.finish_reading(terminal)
        moves = [measure.redraw(terminal, "j")[1] for _ in range(20)]
        idle, most = stepping(terminal)
        terminal.settle(1)
        before = len(terminal.output)
        terminal.settle(2)
        yield Row("Sent while idle", len(terminal.output) - before, "B", 0)
        for _ in range(100):
            terminal.send("]")
            terminal.settle(quiet=0.005, limit=0.005)
        released = time.perf_counter()
        yield Row("Drawing after a held `]` is released", terminal.settle(0.12) - released, "s", 0.25)
    yield Row("Sent for a cursor move, at most", max(moves) / 1000, "kB", 4)
    yield Row("Sent for `]`, at most", most / 1000, "kB", 60)
    yield Row("`]` to finished redraw", idle, "s", 3, floor, "empty app")
    times = [seconds for _ in range(3) for seconds in stepping_while_indexing(inputs.kernels(GB))]
    yield Row("`]` while indexing", statistics.median(times), "s", 2, idle, "idle")


def hlo_diff(inputs):
    old, new = inputs.hlo_pair(20_000)
    pipeline = f"git diff --no-index {shlex.join([str(old), str(new)])} | {program('delta')} -s --width 200"
    ours, peer, large = measure.in_turns(
        measure.irlens("diff", old, new),
        ["sh", "-c", pipeline],
        measure.irlens("diff", *inputs.hlo_pair(100_000)),
    )
    yield Row("`diff`, 20,000 lines of HLO", ours.seconds, "s", 0.5, peer.seconds, "git diff, delta")
    yield Row("`diff`, 100,000 lines", large.seconds, "s", 7, ours.seconds, "20,000 lines")
    yield Row("Its memory", large.megabytes, "MB", 300)


def long_line(inputs):
    old, new = inputs.long_lines()
    with measure.browser(new, "--against", old) as terminal:
        terminal.wait_for(measure.FIRST_DIFF)
        terminal.settle()
        slowest = max(measure.redraw(terminal, key)[0] for key in "llhjkwwu")
    yield Row("Slowest key on a diff of 5 MB lines", slowest, "s", 0.2)


def torch_listing(inputs):
    with tempfile.TemporaryDirectory(dir=inputs.folder) as folder:
        ours, peer = measure.in_turns(
            measure.irlens("ls", "--no-cache", inputs.torch(100)),
            [program("tlparse"), inputs.torch(100), "-o", folder, "--overwrite", "--no-browser"],
        )
    yield Row("`ls`, 100 MB of TORCH_TRACE", ours.seconds, "s", 1 / 20, peer.seconds, "tlparse")
    yield Row(
        "`ls` memory, 1 GB of it",
        measure.run_once(measure.irlens("ls", "--no-cache", inputs.torch(GB))).megabytes,
        "MB",
        150,
    )


def profiles(inputs):
    ours, floor = measure.in_turns(
        measure.irlens("stats", inputs.kineto()), measure.orjson_whole(inputs.kineto())
    )
    yield Row("`stats`, 200 MB of Kineto JSON", ours.seconds, "s", 0.6, floor.seconds, "orjson")
    yield Row("Its memory", ours.megabytes, "MB", 100)
    xplane = measure.run_once(measure.irlens("stats", inputs.xplane()))
    yield Row("`stats` memory, 200 MB xplane", xplane.megabytes, "MB", 600)
    with measure.browser(inputs.many_rows()) as terminal:
        terminal.wait_for("longest gap")
        terminal.send("1")
        terminal.wait_until(lambda: "regs" in terminal.text and "reading " not in terminal.text)
        terminal.settle(3)
        sorting = max(measure.redraw(terminal, key, quiet=0.6)[0] for key in "....o")
        scrolling = max(measure.redraw(terminal, key)[0] for key in "jj  Gbg")
    yield Row("Slowest sort of 100,000 rows", sorting, "s", 0.5)
    yield Row("Slowest scroll of them", scrolling, "s", 0.1)


BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        first_diff,
        stats,
        many_writers,
        findings,
        memory,
        seeking,
        keys,
        hlo_diff,
        long_line,
        torch_listing,
        profiles,
        ten_gigabytes,
    )
}
