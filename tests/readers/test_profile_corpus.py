"""Every real profile against the corpus's right answers."""

import math
from collections import Counter, defaultdict
from functools import cache

import pytest
from pytest import approx

from irlens_tui.analysis.kernels import kernel_rows, short_name
from irlens_tui.analysis.ops import op_rows
from irlens_tui.model.records import KernelRun
from tests.helpers import CORPUS, cli, expected, needs_corpus, opened

pytestmark = needs_corpus
FILES = expected("profiles").get("files", {})
SHAPES_ON_CALLS = "public/mi250_rocm62_train.json.gz"
"""The answers group by the kernel event alone, and so merge two launches whose calls differ in grid."""


def having(key):
    return pytest.mark.parametrize("name", [name for name, facts in FILES.items() if facts.get(key)])


def table(answer):
    return [dict(zip(answer["columns"], row, strict=True)) for row in answer["rows"]]


@cache
def profile(name):
    return opened(CORPUS / "profiles" / name)


def is_named(row, wanted):
    """Compare names, allowing for the answers to cut long ones."""
    return row.name == wanted or (len(wanted) >= 60 and row.name.startswith(wanted.removesuffix("...")))


@having("xprof")
def test_xplane_kernels(name):
    rows = kernel_rows(profile(name))
    counted = FILES[name]["counted"]
    assert len(rows) == counted["kernel_rows_uncapped"]
    assert (
        sum(row.launches for row in rows) == counted["kernel_events"] - counted["kernel_events_zero_duration"]
    )
    assert sum(row.total_us for row in rows) * 1000 == approx(counted["kernel_total_ns"])
    for want in table(FILES[name]["xprof"]["kernel_stats"]):
        row = next(
            r
            for r in rows
            if is_named(r, want["kernel_name"]) and r.total_us == approx(want["total_duration_us"])
        )
        assert (row.launches, row.min_us, row.max_us) == approx(
            (want["occurrences"], want["min_duration_us"], want["max_duration_us"])
        )
        assert [",".join(map(str, dims)) for dims in (row.grid, row.block)] == [
            want["grid_dim"],
            want["block_dim"],
        ]
        assert row.registers == (want["registers_per_thread"] or None)
        assert row.tensor_cores or not want["is_kernel_using_tensor_core"]
        assert row.op == want["op_name"] or want["op_name"] in ("", "XlaModule")
        assert not want["shmem_bytes"] or row.shared_bytes == want["shmem_bytes"]
        assert not want["occupancy_pct"] or row.occupancy_pct == approx(want["occupancy_pct"])
    for prefix, sizes in counted.get("group_mem_by_name_prefix", {}).items():
        assert {row.shared_bytes for row in rows if row.name.startswith(prefix)} - {0} == set(sizes)
    assert not profile(name).facts.problems


@having("xprof")
def test_xplane_ops(name):
    rows = op_rows(profile(name))
    xprof = FILES[name]["xprof"]
    counted = FILES[name]["counted"]
    times = Counter()
    for row in rows:
        times[row.op_name or row.name] += row.self_us
    for want in table(xprof["framework_op_stats_device"]):
        assert times[want["operation"]] == approx(want["total_self_time"])
    for op, nanoseconds in counted.get("kernel_ns_by_level0_top5", []):
        assert times[op.rpartition(":")[0] or op] == approx(nanoseconds / 1000)

    def row_of(want, key):
        return next(r for r in rows if r.name == want[key] and r.program.endswith(f"({want['program_id']})"))

    for want in table(xprof["hlo_stats"]):
        row = row_of(want, "hlo_op_name")
        assert row.total_us == approx(want["total_time"])
        # xprof repeats the bandwidth that ROCm records, which is half of the data sheet's.
        bandwidth = float(xprof["device"]["peak_hbm_bw"]) * (2 if "/mi3" in name else 1)
        assert row.peaks is None or (row.peaks.gflop_per_s, row.peaks.gib_per_s) == approx(
            (float(xprof["device"]["peak_flop_rate"]), bandwidth), rel=1e-4
        )
        if want["category"] != "custom-call":
            assert row.count == want["occurrences"]
            assert row.gib_per_s == approx(want["measured_memory_bw"], rel=0.01)
        if "tpu" in name:
            assert (row.gflop_per_s, row.estimated) == (approx(want["model_flop_rate"]), ())
        if want["source"]:
            frame = row.origin().stacks[0].frames[-1]
            assert f"{frame.file.rpartition('/')[2]}:{frame.line}" == want["source"]
    for want in table(counted["gemm_from_shapes"]) if "gemm_from_shapes" in counted else ():
        row = row_of(want, "hlo_op")
        assert (row.gflop_per_s / 1000, row.intensity) == approx(
            (want["tflop_per_s"], want["intensity"]), rel=1e-3
        )
        # The recorded `bound_by` rests on the halved bandwidth too, so it is worked out again.
        ridge = float(xprof["device"]["peak_flop_rate"]) / (
            2 * float(xprof["device"]["peak_hbm_bw"]) * 1.024**3
        )
        assert row.bound_by == ("compute" if want["intensity"] > ridge else "memory")
        assert "gflop_per_s" in row.estimated
    for want in table(counted["host_hlo_ops"]) if name.startswith("made/jax_cpu") else ():
        row = row_of(want, "hlo_op")
        assert (row.count, row.total_us * 1e6) == approx((want["events"], want["total_ps"]))
        assert (row.op_name or "") == want["op_name"]


@pytest.mark.parametrize(
    ("name", "op", "runs"),
    [
        ("mi300_jax_conv_8gpu", "cudnn-conv.1", 40),
        ("mi350_jax_fused_attention", "te_fused_attn_backward_ffi.18", 5),
    ],
)
def test_an_op_of_several_kernels_is_counted_once(name, op, runs):
    assert [row.count for row in op_rows(profile(f"public/{name}.xplane.pb")) if row.name == op] == [runs]


def test_the_mangled_xplane_gets_one_clear_line():
    result = cli("stats", CORPUS / "profiles/public/tpu_utf8_mangled_head.xplane.pb")
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert "converted as if it were text" in result.err


@having("kernel_events")
def test_kernel_times_by_name(name):
    rows = kernel_rows(profile(name))
    facts = FILES[name]
    assert sum(row.launches for row in rows) == facts["kernel_events"]
    by_name = defaultdict(list)
    for row in rows:
        by_name[short_name(row.name).partition("<")[0] if facts["kind"] == "nsys" else row.name].append(row)
    figures = {
        own[0].name if facts["kind"] == "kineto" else key: (
            sum(row.launches for row in own),
            round(sum(row.total_us for row in own) * 1000),
            round(min(row.min_us for row in own) * 1000),
            round(max(row.max_us for row in own) * 1000),
        )
        for key, own in by_name.items()
    }
    if facts["kind"] == "nsys":
        found = [[key, *figures[key][:2], max(row.registers for row in own)] for key, own in by_name.items()]
        assert sorted(found) == sorted(facts["rows"])
        return
    assert len(by_name) == facts["kernel_names"]
    assert len(rows) == facts["kernel_launch_groups"] + (name == SHAPES_ON_CALLS)
    assert sum(own[1] for own in figures.values()) == facts["kernel_total_ns"]
    for wanted, *want in facts["by_name_top10"]["rows"]:
        assert tuple(want) in [figures[key] for key, own in by_name.items() if is_named(own[0], wanted)]
    hashes = {run.name: run.source_key for run in profile(name).facts.of(KernelRun) if run.source_key}
    assert hashes == facts.get("kernel_hash_by_name", {})
    assert not profile(name).facts.problems


@having("by_launch_top5")
def test_kineto_launch_shapes_and_origins(name):
    rows = kernel_rows(profile(name))
    for want in table(FILES[name]["by_launch_top5"]):
        if name == SHAPES_ON_CALLS and want["count"] > 1:
            continue
        row = next(
            r for r in rows if is_named(r, want["name"]) and round(r.total_us * 1000) == want["total_ns"]
        )
        found = {
            "count": row.launches,
            "grid": list(row.grid or ()),
            "block": list(row.block or ()),
            "registers": row.registers,
            "shared": row.shared_bytes,
            "theoretical_pct": row.occupancy_pct,
        }
        if "first_launch_call" in want:
            origin = row.origin()
            ops = origin.details.get("enclosing ops", [])
            assert set(want["first_launch_enclosing_ops"] or ()) <= set(ops)
            found["first_launch_call"] = origin.details["launched by"]
            if want["first_launch_python_depth"]:
                found["first_launch_python_depth"] = len(origin.stacks[0].frames)
                assert origin.stacks[0].frames[-1].function[:40] in want["first_launch_innermost_python"]
        known = {key: want[key] for key in found if want.get(key) is not None}
        if "theoretical_pct" in known and (threads := math.prod(row.block)) % 32:
            # The corpus counts threads, but a part of a warp takes a whole one.
            known["theoretical_pct"] *= math.ceil(threads / 32) * 32 / threads
        assert {key: found[key] for key in known} == known


@having("cpu_ops_top10")
def test_kineto_op_times(name):
    rows = op_rows(profile(name))
    for wanted, count, nanoseconds in FILES[name]["cpu_ops_top10"]["rows"]:
        found = [(r.count, round(r.total_us * 1000)) for r in rows if is_named(r, wanted)]
        if name.endswith("python_export.pt.trace.json") and wanted == "aten::mean":
            count = 1
            nanoseconds = 83847  # The recorded figures count its call of an overload again.
        assert (count, nanoseconds) in found


def test_counted_kernels_have_counters_and_no_invented_time():
    workspace = profile("public/a100_cupti_counters.json.gz")
    rows = kernel_rows(workspace)
    ffma = "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum"
    assert sum(row.launches for row in rows) == 77
    assert {row.total_us for row in rows} == {None}
    by_op = sum(row.counters[ffma] for row in op_rows(workspace) if row.counters)
    assert by_op == sum(row.counters[ffma] for row in rows) > 0


def test_rocm_takes_the_launch_shape_from_the_call():
    rows = kernel_rows(profile("public/mi250_rocm62_train.json.gz"))
    assert all(row.grid and row.block and row.registers is None for row in rows)
    rows = kernel_rows(profile("public/mi300_inductor_triton.json.gz"))
    row = next(row for row in rows if row.name == "triton_red_fused_add_mean_mul_pow_rsqrt_0")
    assert (row.arch, row.shared_bytes, row.occupancy_pct) == ("gfx942", 8192, None)


def test_a_stack_of_2021_comes_from_the_ops_argument():
    rows = kernel_rows(profile("public/v100_2021_resnet50_call_stack.json.gz"))
    frames = next(row for row in rows if "implicit_convolve_sgemm" in row.name).origin().stacks[0].frames
    assert (frames[0].function, frames[-1].function) == ("<module>", "_conv_forward")
