import random
import shutil

from pytest import approx

from irlens_tui.analysis.kernels import kernel_rows
from irlens_tui.analysis.ops import op_rows
from tests.benchmarks.profile_inputs import PlaneWriter, field, xplane
from tests.helpers import DATA, DEMO, cli, opened, read_bytes, records

H100 = DEMO / "profiles/emulated_h100_train.xplane.pb"
CPU = DATA / "profiles/jax_cpu_train.xplane.pb.gz"
TIMELINE = DATA / "profiles/jax_cpu_train.trace.json.gz"
DETAILS = "regs:32 grid:8 block:128,1,1"
US = 10**6


def test_the_demos_kernels():
    rows = records("stats", H100)
    assert (len(rows), sum(row["launches"] for row in rows)) == (18, 98)  # not the two of no duration
    assert sum(row["total_us"] for row in rows) == approx(743.926)
    assert {(row["name"][:5], row["occupancy_pct"]) for row in rows if row["tensor_cores"]} == {
        ("nvjet", 18.75)
    }
    assert {row["tensor_cores"] for row in rows} == {True, None}


def test_a_row_leads_to_its_instruction_and_stack():
    origin = next(row for row in kernel_rows(opened(H100)) if row.name == "ynn_fusion_2").origin()
    assert (origin.details["program"], origin.details["instruction"]) == (
        "jit_train_step(12)",
        "ynn_fusion.2",
    )
    assert origin.details["result"].startswith("f32[")
    assert origin.stacks[0].frames[-1].file.endswith("jax_cpu.py")


def test_a_cpu_profile_gives_op_times():
    row = next(row for row in records("stats", CPU, "--table", "ops") if row["name"] == "dot")
    assert (row["count"], row["total_us"], row["program"]) == (3, 5612.666, "jit_train_step(12)")
    assert row["bound_by"] is None and "gflop_per_s" in row["estimated"]


def test_a_loops_own_time_leaves_out_its_body(write):
    host = PlaneWriter("/host:CPU")
    spans = [
        ("body", "body", 1, 3),
        ("end: body", "body", 4, 1),
        ("body", "body", 5, 3),
        ("while", "while", 0, 10),
    ]
    events = b"".join(host.event(name, at * US, us * US, host.stats(hlo_op=op)) for name, op, at, us in spans)
    rows = op_rows(opened(write(host.plane({(1, "thread"): events}))))
    assert [(r.name, r.count, r.total_us, r.self_us) for r in rows] == [
        ("body", 2, 6, 6),
        ("while", 1, 10, 4),
    ]


def test_tensorflow_on_a_cpu_gives_op_times(write):
    host = PlaneWriter("/host:CPU")
    events = host.event("dense/MatMul:MatMul", 0, US) + host.event("ExecutorState::Process", 0, 2 * US)
    (row,) = op_rows(opened(write(host.plane({(1, "thread"): events}))))
    assert (row.name, row.type, row.self_us) == ("dense/MatMul", "MatMul", 1)


def test_a_false_occupancy_of_zero_is_recomputed(write):
    gpu = PlaneWriter("/device:GPU:0")
    details = "regs:168 static_shared:0 dynamic_shared:65536 grid:8,1,1 block:384,1,1 occ_pct:0"
    lines = {(7, "Stream"): gpu.event("k", 0, US, gpu.stats(kernel_details=details))}
    plane = gpu.plane(lines, device_vendor="Nvidia", compute_cap_major=9, compute_cap_minor=0)
    assert records("stats", write(plane))[0]["occupancy_pct"] == 18.75


def test_derived_lines_are_not_counted_again(write):
    gpu = PlaneWriter("/device:GPU:0")
    launch = gpu.event("k", 0, US, gpu.stats(kernel_details=DETAILS))
    (row,) = records(
        "stats", write(gpu.plane({(7, "Stream"): launch, (0xDEADBEF0 - 2**32, "Steps"): launch}))
    )
    assert (row["launches"], row["grid"], row["shared_bytes"]) == (1, [8, 1, 1], None)


def test_a_fusion_in_a_cuda_graph_is_found_by_its_kernels_name(write):
    gpu = PlaneWriter("/device:GPU:0")
    stats = gpu.stats(kernel_details=DETAILS, hlo_op="command_buffer_1", program_id=12)
    path = write(
        read_bytes(CPU) + gpu.plane({(7, "Stream"): gpu.event("multiply_subtract_fusion_1", 0, US, stats)})
    )
    (row,) = records("stats", path, "--table", "ops")
    assert (row["name"], row["op_name"]) == ("multiply_subtract_fusion.1", "jit(train_step)/sub")


def test_an_unknown_gpu_does_not_borrow_a_peak(write):
    gpu = PlaneWriter("/device:GPU:0")
    launch = gpu.event("k", 0, US, gpu.stats(kernel_details=DETAILS, hlo_op="dot", program_id=12))
    device = {"compute_cap_major": 12, "compute_cap_minor": 0, "core_count": 170, "clock_rate": 2407000}
    plane = gpu.plane({(7, "Stream"): launch}, device_vendor="Nvidia", memory_bandwidth=10**12, **device)
    (row,) = op_rows(opened(write(read_bytes(CPU) + plane)))
    assert (row.peaks.gflop_per_s, row.bound_by) == (None, None)


def test_a_line_is_read_in_parts_without_losing_an_event(tmp_path):
    xplane(tmp_path / "large.pb", 1)
    rows = [row for row in records("stats", tmp_path / "large.pb") if row["name"].startswith("fusion_")]
    assert len(rows) == 200
    assert max(row["launches"] for row in rows) - min(row["launches"] for row in rows) <= 1
    assert sum(row["launches"] for row in rows) > 10_000


def test_the_profilers_own_warnings_are_passed_on(write):
    assert "too many events" in cli("stats", write(H100.read_bytes() + field(3, "too many events"))).err


def test_the_timeline_beside_a_profile_is_not_counted(tmp_path):
    folder = tmp_path / "plugins/profile/2026_01_01"
    folder.mkdir(parents=True)
    shutil.copy(TIMELINE, folder / "node0.trace.json.gz")
    for path in (tmp_path, TIMELINE):
        alone = cli("stats", path)
        assert alone.code == 2 and "open the .xplane.pb" in alone.err
    shutil.copy(H100, folder / "node0.xplane.pb")
    result = cli("stats", tmp_path, "--json")
    assert (result.records, result.err) == (records("stats", H100), "")


def test_the_hosts_of_one_job_add_up(tmp_path):
    for host in ("a", "b"):
        shutil.copy(H100, tmp_path / f"{host}.xplane.pb")
    for table, count, rate in (("kernels", "launches", "mean_us"), ("ops", "count", "gflop_per_s")):
        one, both = (records("stats", path, "--table", table) for path in (H100, tmp_path))
        assert [(2 * row[count], row[rate]) for row in one] == [(row[count], row[rate]) for row in both]


def test_a_profile_converted_as_text_gets_one_clear_line(write):
    result = cli("stats", write(H100.read_bytes().decode(errors="replace").encode()))
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert "converted as if it were text" in result.err


def test_a_cut_keeps_the_whole_planes(write):
    result = cli("stats", write(H100.read_bytes()[:-100]), "--json")
    assert sum(row["launches"] for row in result.records) == 49
    assert "/device:GPU:1" in result.err and "cut off" in result.err
    assert cli("stats", write(H100.read_bytes()[:1000])).code == 2


def test_damage_never_crashes_nor_costs_an_earlier_plane(tmp_path):
    chance = random.Random(6)
    data = H100.read_bytes()
    path = tmp_path / "x.xplane.pb"
    last_plane = data.index(b"/device:GPU:1") - 8
    for _ in range(120):
        start = chance.randrange(len(data))
        size = chance.choice([1, 4, 60])
        patch = chance.choice(
            [b"", chance.randbytes(size), chance.randbytes(size), data[start // 2 :][:size]]
        )
        path.write_bytes(data[:start] + patch + data[start + size :])
        result = cli("stats", path, "--json")
        assert start < last_plane or sum(row["launches"] for row in result.records) >= 49
        if result.code == 0:
            assert all(row.origin().details for row in op_rows(opened(path)))
