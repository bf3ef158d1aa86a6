import json

import pytest

from irlens_tui.readers.triton.registers import from_sass
from tests.helpers import DATA, cli, records, unpack

TRITON = DATA / "triton"


@pytest.fixture
def cache(tmp_path):
    return unpack(TRITON / "specialised_cache.tar.xz", tmp_path)


def test_the_cubin_gives_exact_registers_and_spills(cache):
    (row,) = records("stats", cache)
    assert (row["registers"], row["spill_bytes"], row["estimated"]) == (168, 0, [])


def test_with_a_damaged_cubin_specialised_warps_take_the_limit_of_the_ptx(cache):
    cubin = next(cache.rglob("*.cubin"))
    cubin.write_bytes(cubin.read_bytes()[:3000])
    result = cli("stats", cache, "--json")
    assert (result.records[0]["registers"], result.records[0]["estimated"][0]) == (168, "registers")
    assert "the cubin is damaged" in result.err
    next(cache.rglob("*.ptx")).unlink()
    assert records("stats", cache)[0]["registers"] is None


def test_spills_are_the_stack_on_nvidia_and_the_scratch_on_amd():
    spills = {row["name"]: row["spill_bytes"] for row in records("stats", TRITON / "planted.ndjson.gz")}
    names = ("center_wide", "center_slim", "shift_wide_amd", "shift_slim_amd")
    assert [spills[name] for name in names] == [4232, 0, 528, 0]


def test_inductors_autotuning_launches_are_benchmarks(tmp_path):
    def launch(*calls):
        stack = [{"name": name, "filename": "torch/_inductor/runtime/triton_heuristics.py"} for name in calls]
        event = {
            "event_type": "launch",
            "name": "k",
            "compilation_metadata": {"hash": "a" * 64},
            "stack": stack,
        }
        return json.dumps(event, separators=(",", ":")) + "\n"

    path = tmp_path / "trace.ndjson"
    path.write_text(launch("run", "benchmark_all_configs", "bench") * 2 + launch("run"))
    (row,) = records("stats", path)
    assert (row["launches"], row["benchmark_launches"]) == (3, 2)


def test_an_xla_gpu_dump_lists_the_kernels_of_its_thunks(tmp_path):
    module = "module_0001.jit_f"
    launch = "{}: kCustomKernel {} grid: [{}, 1, 1] threads: [256, 1, 1]  shared_memory: 768 bytes\n"
    launches = [("001", "reduce", 64), ("002", "reused", 8), ("003", "reused", 16)]
    files = {
        "before_optimizations.txt": "HloModule jit_f\n",
        "thunk_sequence.txt": "".join(launch.format(*each) for each in launches),
        "7.ptx": ".target sm_90a\n.visible .entry reduce(\n)\n{\n.shared .b8 tile[8192];\nret;\n}\n",
    }
    for name, text in files.items():
        (tmp_path / f"{module}.{name}").write_text(text)
    reduce, reused = records("stats", tmp_path)
    assert (reduce["id"], reduce["arch"]) == (f"{module}/codegen/reduce", "sm_90")
    assert (reduce["grid"], reduce["block"], reduce["shared_bytes"]) == ([64, 1, 1], [256, 1, 1], 768)
    assert reduce["estimated"] == ["shared_bytes"]
    assert (reused["name"], reused["grid"]) == ("reused", None)


def test_a_wide_load_uses_the_three_registers_after_the_one_that_it_names():
    assert from_sass("LDG.E.128 R8, [R2.64] ;\nSTG.E.128 [R4.64], R8 ;", "")["registers"] == 14


def test_a_dump_folder_takes_its_architecture_from_the_ttgir(cache):
    for metadata in list(cache.rglob("*.json")):
        metadata.unlink()
    assert records("stats", cache)[0]["arch"] == "sm_100"
