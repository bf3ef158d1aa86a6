"""Where a GPU's time went, and what each part leads to."""

import json
import lzma
import sqlite3
from contextlib import closing
from random import Random

import pytest
from pytest import approx

from tests.helpers import CORPUS, DATA, cli, needs_corpus, records
from tests.readers.test_profile_kineto import event, launch, trace
from tests.ui.driver import browsing

PARTS = ("wall_us", "compute_us", "communication_us", "copy_us", "idle_us", "overlap_us", "longest_gap_us")
NCCL = "ncclDevKernel_AllReduce_Sum_f32_RING_LL"
UPLOAD = "Memcpy HtoD (Pageable -> Device)"


def kernel(name, start, duration, **arguments):
    return event("kernel", name, start, duration, **{"device": 0, **arguments})


def copy(start, duration):
    return event("gpu_memcpy", UPLOAD, start, duration, device=0, bytes=1 << 20)


def steps(*paths):
    return records("stats", *paths, "--table", "steps")


def parts(row):
    return [row[name] for name in PARTS]


def findings(*paths):
    return {row["rule"]: row for row in records("stats", *paths, "--table", "findings")}


@pytest.mark.parametrize("seed", range(8))
def test_the_split_equals_a_count_of_each_microsecond(profile, seed):
    random = Random(seed)
    work = [
        (random.choice(["gemm", NCCL, UPLOAD]), random.randrange(200), random.randint(1, 12))
        for _ in range(30)
    ]
    events = [copy(*span) if name == UPLOAD else kernel(name, *span) for name, *span in work]
    path = profile(*events, event("user_annotation", "ProfilerStep#7", 50, 100))

    def counted(first, end):
        moments = [
            {name for name, start, length in work if start <= at < start + length} for at in range(first, end)
        ]
        winners = [next((name for name in ("gemm", NCCL, UPLOAD) if name in now), " ")[0] for now in moments]
        overlap = sum({"gemm", NCCL} <= now for now in moments)
        longest_gap = max(
            map(len, "".join("-" if winner == " " else " " for winner in winners).split()), default=0
        )
        return [end - first, *map(winners.count, "gnM "), overlap, longest_gap]

    whole, step = steps(path)
    span = (min(start for _, start, _ in work), max(start + length for _, start, length in work))
    assert (whole["step"], parts(whole)) == (None, counted(*span))
    assert (step["step"], parts(step)) == (7, counted(50, 150))


def test_a_step_keeps_its_kernels_when_the_host_runs_ahead(profile):
    path = profile(
        event("user_annotation", "ProfilerStep#1", 0, 10),
        launch(1, 1),
        event("user_annotation", "ProfilerStep#2", 10, 10),
        event("user_annotation", "optimizer", 11, 5),
        launch(12, 2),
        kernel("slow", 2, 100, correlation=1),
        kernel("quick", 102, 30, correlation=2),
    )
    whole, first, second = steps(path)
    assert (first["wall_us"], first["compute_us"], second["wall_us"], second["compute_us"]) == (
        102,
        100,
        30,
        30,
    )
    assert [(phase["name"], phase["compute_us"]) for phase in whole["phases"]] == [("optimizer", 30)]


def test_a_bare_list_of_events_gives_the_same_split(profile, tmp_path):
    events = [kernel("a", 0, 20), copy(30, 50), kernel(NCCL, 70, 30)]
    (tmp_path / "list.json").write_text(json.dumps(events))
    assert (
        parts(steps(tmp_path / "list.json")[0])
        == parts(steps(profile(*events))[0])
        == [100, 20, 30, 40, 10, 0, 10]
    )


def test_copies_lead_the_kernel_table_and_are_listed_by_direction(profile):
    path = profile(kernel("a", 0, 3), copy(3, 47), copy(50, 50))
    assert cli("stats", path).out.startswith("The GPU's 100 µs: 97% copies and 3% compute.")
    assert steps(path)[0]["copies"] == [
        {"direction": "host to device, pageable", "copies": 2, "bytes": 2 << 20, "total_us": 97}
    ]
    assert "pinned memory" in findings(path)["copy-bound"]["message"]


def test_a_long_gap_names_the_users_function_and_is_told_from_many_short_ones(profile):
    path = profile(
        kernel("a", 0, 10),
        event("python_function", "train.py(3): main", 0, 2000),
        event("python_function", "data.py(8): next_batch", 15, 900),
        event("cpu_op", "aten::stack", 20, 800),
        kernel("a", 1000, 10),
    )
    assert steps(path)[0]["gaps"] == [
        {"after_us": 10, "duration_us": 990, "host": ["data.py:8 next_batch", "aten::stack"]}
    ]
    assert "one gap of 990 µs" in findings(path)["gpu-idle"]["message"]
    path = profile(*(kernel("a", 10 * at, 1) for at in range(101)))
    assert "many short gaps, 100 of 9 µs" in findings(path)["gpu-idle"]["message"]


def test_the_rank_with_the_least_communication_is_the_straggler(tmp_path):
    for rank, compute in enumerate([20, 20, 90]):
        events = [kernel("gemm", 0, compute), kernel(NCCL, compute, 100 - compute)]
        header = {"distributedInfo": {"rank": rank, "world_size": 3}, "traceEvents": events}
        (tmp_path / f"rank{rank}.json").write_text(json.dumps(header))
    found = findings(tmp_path)
    assert (found["straggler"]["name"], "communication-bound" in found) == ("GPU 0 of rank 2", True)
    assert [row["worker"] for row in steps(tmp_path)] == ["rank 0", "rank 1", "rank 2"]


def test_nvtx_ranges_belong_to_the_gpu_of_their_process(tmp_path):
    with closing(sqlite3.connect(tmp_path / "report.sqlite")) as database:
        database.executescript(f"""
            CREATE TABLE StringIds (id, value);
            INSERT INTO StringIds VALUES (1, 'gemm'), (2, '{NCCL}');
            CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId, globalPid, shortName);
            INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES
                (0, 5000, 0, 1 << 24, 1), (5000, 9000, 0, 1 << 24, 2), (0, 9000, 1, 2 << 24, 1);
            CREATE TABLE NVTX_EVENTS (start, end, text, globalTid);
            INSERT INTO NVTX_EVENTS VALUES
                (0, 10000, 'step 3', (1 << 24) + 5), (0, 5000, 'forward', (1 << 24) + 5),
                (0, 4000, 'aten::mm, op_id = 1', (1 << 24) + 5);
        """)
    rows = steps(tmp_path / "report.sqlite")
    assert [(row["device"], row["step"], *parts(row)[:3]) for row in rows] == [
        (0, None, 9, 5, 4),
        (0, 3, 10, 5, 4),
        (1, None, 9, 9, 0),
    ]
    assert [phase["name"] for phase in rows[0]["phases"]] == ["forward"]


def test_two_runs_with_equal_kernels_differ_in_their_steps(tmp_path):
    for name, wait in (("old.json", 0), ("new.json", 300)):
        step = event("user_annotation", "ProfilerStep#1", 0, 100 + wait)
        (tmp_path / name).write_bytes(trace(step, kernel("gemm", wait, 100)))
    summary = cli("diff", tmp_path / "old.json", tmp_path / "new.json", "--summary").out
    assert "mean step 100 µs → 400 µs; idle 0 µs → 300 µs" in summary


def test_a_profile_without_a_gpu_says_that_nothing_can_be_split():
    result = cli("stats", DATA / "profiles/torch_cpu_train.pt.trace.json.gz", "--table", "steps")
    assert "No GPU's time can be split" in result.out


async def test_a_profile_opens_on_its_split(profile):
    async with browsing(profile(kernel("a", 0, 25), copy(25, 75))) as ui:
        await ui.until("████▒▒▒▒▒▒▒▒▒▒▒▒")
        await ui.until("host to device, pageable")


@needs_corpus
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("nsys-h100/h100_2gpu_1s.sqlite.xz", [969_448, 22_385, 0, 940_505, 6_557, 762]),
        ("nsys-h100/mfu_2gpu_before.sqlite.xz", [299_849, 253_691, 17_173, 2_954, 26_031, 4_493]),
        ("sglang-decode/sglang_Qwen3-8B_decode.json.gz", [473_750, 9_760, 0, 13, 463_977, 463_295]),
    ],
)
def test_real_profiles_have_the_independently_counted_split(name, expected, tmp_path):
    path = CORPUS / "profiles/public" / name
    if path.suffix == ".xz":
        (tmp_path / path.stem).write_bytes(lzma.decompress(path.read_bytes()))
        path = tmp_path / path.stem
    row = steps(path)[0]
    assert [row[part] for part in PARTS if part != "overlap_us"] == approx(expected, abs=1)


@pytest.mark.parametrize(
    ("name", "communication_us"),
    [
        ("void (anonymous namespace)::multimem_all_reduce_kernel<c10::BFloat16, 16>(c10::BFloat16*)", 30),
        ("void (anonymous namespace)::two_shot_all_reduce_kernel_inplace<c10::BFloat16, 16, 2>()", 30),
        ("void vllm::cross_device_reduce_1stage<__nv_bfloat16, 8>()", 30),
        ("void flashinfer::trtllm_allreduce_fusion::allreduce_fusion_kernel_oneshot_lamport<half>()", 30),
        ("triton_poi_fused_all_reduce_0", 0),
        ("void at::native::vectorized_gather_kernel<16, long>(char*)", 0),
    ],
)
def test_collectives_from_outside_nccl_count_as_communication(profile, name, communication_us):
    (whole,) = steps(profile(kernel("gemm", 0, 70), kernel(name, 70, 30)))
    assert whole["communication_us"] == communication_us
