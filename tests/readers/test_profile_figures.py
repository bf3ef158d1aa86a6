"""Who launched each kernel, and figures that are easy to get wrong."""

import sqlite3
from contextlib import closing

import pytest

from irlens_tui.analysis.ops import bound_by
from irlens_tui.model.records import Peaks
from irlens_tui.readers.profiles.devices import computed_peaks
from tests.helpers import DATA, cli, records, unpack
from tests.readers.test_profile_kineto import event, launch
from tests.ui.driver import browsing


def on_gpu(name, ts, dur, correlation=0, device=0):
    return event("kernel", name, ts, dur, device=device, correlation=correlation)


TWO_LINES = (
    event("python_function", "train.py(3): step", 0, 100),
    event("python_function", "torch/nn/modules/linear.py(9): forward", 1, 30),
    event("cpu_op", "aten::mm", 2, 20, **{"Input Dims": [[2, 3], [3, 4]]}),
    launch(3, 1),
    event("python_function", "model.py(7): head", 40, 50),
    event("user_annotation", "region", 41, 40),
    event("cpu_op", "aten::mm", 42, 10, **{"Input Dims": [[5, 3], [3, 4]]}),
    launch(43, 2),
    event("cpu_op", "aten::bmm", 60, 10),
    launch(61, 3),
    on_gpu("gemm", 100, 5, 1),
    on_gpu("gemm", 110, 7, 2),
    on_gpu("gemm", 120, 1, 3),
)


def test_a_kernel_names_its_ops_and_the_line_that_launched_it_most(profile):
    (row,) = records("stats", profile(*TWO_LINES))
    assert (row["op"], row["file"], row["line"]) == ("aten::mm, aten::bmm", "model.py", 7)
    assert "model.py:7 +1" in cli("stats", profile(*TWO_LINES)).out


def test_ops_are_grouped_by_shape_or_by_line(profile):
    def table(grouping, field):
        rows = records("stats", profile(*TWO_LINES), "--table", "ops", "--by", grouping)
        return [(row[field], row["device_us"]) for row in rows if row["device_us"]]

    assert table("shape", "shape") == [("[5,3] [3,4]", 7), ("[2,3] [3,4]", 5), (None, 1)]
    assert table("line", "line") == [(7, 8), (3, 5)]


def test_a_backward_kernel_gets_the_line_of_its_forward_op(profile):
    flow = {"cat": "fwdbwd", "name": "fwdbwd", "id": 1, "pid": 1}
    backward = [event("cpu_op", "MmBackward0", 200, 20), event("cpu_op", "aten::mm", 201, 9), launch(202, 4)]
    events = [*TWO_LINES, *(each | {"tid": 2} for each in backward), on_gpu("grad", 230, 1, 4)]
    events += [flow | {"ph": "s", "tid": 1, "ts": 42}, flow | {"ph": "f", "tid": 2, "ts": 200}]
    assert [row["line"] for row in records("stats", profile(*events)) if row["name"] == "grad"] == [7]


def test_an_op_inside_itself_adds_no_time_and_an_overload_no_call(profile):
    overload = [event("cpu_op", "aten::sum", 0, 10), event("cpu_op", "aten::sum", 1, 8)]
    recursion = [event("cpu_op", "f", 20, 10), event("cpu_op", "g", 21, 8), event("cpu_op", "f", 22, 5)]
    rows = records("stats", profile(*overload, *recursion), "--table", "ops")
    assert {(r["name"], r["count"], r["total_us"], r["self_us"]) for r in rows} == {
        ("aten::sum", 1, 10, 10),
        ("f", 2, 10, 7),
        ("g", 1, 8, 3),
    }


@pytest.mark.parametrize(
    ("arithmetic", "rate", "bandwidth", "verdict"),
    [
        ("16-bit matrix", 17_200, 90, "memory"),
        ("fp32 matrix", 17_200, 90, "compute"),
        ("fp32 matrix", 17_200, 500, None),  # Compute-bound without tensor cores, memory-bound with.
        ("vector", 100, 1000, "memory"),
    ],
)
def test_the_verdict_holds_for_whichever_unit_did_the_arithmetic(arithmetic, rate, bandwidth, verdict):
    assert bound_by(Peaks("A100", 312_000, 1448, ""), arithmetic, rate, bandwidth) == verdict


@pytest.mark.parametrize(
    ("arch", "recorded", "real"), [("gfx942", 2662, 5324), ("gfx942", 5300, 5300), ("sm_90", 3350, 3350)]
)
def test_rocms_half_bandwidth_is_doubled(arch, recorded, real):
    assert computed_peaks(arch, 1, 1, recorded * 10**9).gib_per_s == real * 1e9 / 2**30


@pytest.mark.parametrize(
    ("arch", "cores", "teraflops"), [("sm_90", 132, 1071), ("sm_90", 78, None), ("sm_89", 128, None)]
)
def test_only_a_known_chip_has_a_peak_flop_rate(arch, cores, teraflops):
    """An H100, an H20 and an RTX 4090."""
    rate = computed_peaks(arch, cores, 1_980_000, 10**12).gflop_per_s
    assert (rate and round(rate / 1000)) == teraflops


def test_a_cpu_kernel_has_its_time_its_lines_and_its_modules():
    run = [DATA / f"profiles/torch_cpu_kernels.{suffix}.gz" for suffix in ("log", "json")]
    rows = {row["name"]: row for row in records("stats", *run)}
    assert all(row["id"] and row["total_us"] for row in rows.values())
    silu = rows["cpp_fused_mul_silu_1"]
    assert (silu["launches"], silu["line"], silu["modules"]) == (15, 30, ["layers.0", "layers.1", "layers.2"])
    by_line = {
        row["name"]: row["self_us"] for row in records("stats", *run, "--table", "ops", "--by", "line")
    }
    assert by_line["block.py:30 forward"] == pytest.approx(silu["total_us"])
    assert "block.py:28 forward, shared with block.py:29" in by_line


def test_a_combined_all_reduce_is_given_to_no_one_line():
    rows = records("stats", DATA / "profiles/jax_combined_all_reduce.xplane.pb.gz", "--table", "ops")
    (all_reduce,) = (row for row in rows if row["name"].startswith("all-reduce"))
    assert (all_reduce["line"], [place["line"] for place in all_reduce["shared_with"]]) == (None, [9, 10])


def test_a_report_with_only_cuda_graphs_lists_them_and_says_what_to_record(tmp_path):
    with closing(sqlite3.connect(tmp_path / "r.sqlite")) as database, database:
        database.execute("CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE(start, end, deviceId, graphId)")
        database.execute(
            "INSERT INTO CUPTI_ACTIVITY_KIND_GRAPH_TRACE VALUES (0, 4000, 0, 2), (5000, 9000, 0, 2)"
        )
    result = cli("stats", tmp_path / "r.sqlite", "--json")
    assert [(row["name"], row["total_us"]) for row in result.records] == [("CUDA graph 2", 8)]
    assert (result.code, "--cuda-graph-trace=node" in result.err) == (0, True)


def test_a_module_that_inductor_wrote_is_no_line_of_the_users(profile):
    generated = event("python_function", f"/tmp/torchinductor/ab/c{'ab' * 25}a.py(70): call", 41, 40)
    (row,) = records("stats", profile(*TWO_LINES, generated))
    assert (row["file"], row["line"]) == ("model.py", 7)


def test_a_compiled_region_leads_to_its_compile(profile):
    path = profile(event("user_annotation", "Torch-Compiled Region: 0/0", 0, 10))
    (row,) = records("stats", DATA / "torch/train_llama.log.gz", path, "--table", "ops")
    assert row["id"].endswith("0_0")


async def test_times_stand_beside_the_hlo_of_the_same_run(tmp_path):
    run = unpack(DATA / "profiles/jax_dump_and_profile.tar.xz", tmp_path)
    async with browsing(run / "dump", run / "profile") as ui:
        await ui.press("4")
        await ui.press("enter")
        await ui.until("measured: 732 µs in 3 runs, 100.0% of this module")
        assert any("732 µs ████" in row and "%ynn_fusion =" in row for row in ui.screen.split("\n"))


def test_a_dump_without_the_profiles_instructions_gets_no_times(tmp_path):
    run = unpack(DATA / "profiles/jax_dump_and_profile.tar.xz", tmp_path)
    (final,) = (run / "dump").glob("*after*")
    final.write_text(final.read_text().replace("%ynn_fusion", "%other"))
    assert [row["id"] for row in records("stats", run / "dump", run / "profile", "--table", "ops")] == [None]


async def test_a_stack_opens_at_the_users_innermost_frame(profile):
    outer = [
        event("python_function", f"outer.py({line}): f", line - 99, 300 - 2 * line) for line in range(1, 60)
    ]
    async with browsing(profile(*outer, *TWO_LINES), size=(80, 24)) as ui:
        await ui.press("1")
        await ui.press("i")
        assert ("train.py:3" in ui.screen, "outer.py:1 " in ui.screen) == (True, False)
