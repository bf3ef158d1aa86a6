"""Nsight's databases, and the ways in which any profile arrives."""

import gzip
import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from irlens_tui.readers.profiles.tensor_cores import uses_tensor_cores
from tests.benchmarks.profile_inputs import many_kernels
from tests.helpers import DEMO, ROOT, cli, records

SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
CREATE TABLE TARGET_INFO_GPU (id, computeMajor, computeMinor);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId, demangledName, registersPerThread,
    gridX, gridY, gridZ, blockX, blockY, blockZ, staticSharedMemory, dynamicSharedMemory);
INSERT INTO StringIds VALUES (1, 'add(float*)');
INSERT INTO TARGET_INFO_GPU VALUES (0, 9, 0), (1, 9, 0);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (0, 1000, 0, 1, 32, 4, 1, 1, 128, 1, 1, 16, 1024),
    (5000, 8000, 1, 1, 32, 4, 1, 1, 128, 1, 1, 16, 1024),
    (9000, 9500, 0, 1, 32, 8, 1, 1, 128, 1, 1, 16, 1024);
"""


def nsight(path, changes=""):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(SCHEMA + changes)
    return path


def test_nsight_is_grouped_by_shape_and_nothing_is_written_beside_it(tmp_path):
    path = nsight(tmp_path / "what? #1%20.sqlite")
    before = (path.read_bytes(), tmp_path.stat().st_mtime_ns)
    first, second = records("stats", tmp_path)
    assert [first[key] for key in ("launches", "total_us", "min_us", "max_us")] == [2, 4, 1, 3]
    assert (first["shared_bytes"], first["occupancy_pct"], second["grid"]) == (1040, 100, [8, 1, 1])
    assert (path.read_bytes(), tmp_path.stat().st_mtime_ns) == before


def test_nsight_columns_may_be_missing(tmp_path):
    changes = (
        "DROP TABLE TARGET_INFO_GPU; ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL DROP COLUMN registersPerThread;"
    )
    row = records("stats", nsight(tmp_path / "r", changes))[0]
    assert (row["launches"], row["registers"], row["arch"]) == (2, None, None)


def test_unusable_nsight_files_say_why(tmp_path):
    (tmp_path / "cut").write_bytes(nsight(tmp_path / "whole").read_bytes()[:6000])
    (tmp_path / "r.nsys-rep").write_bytes(b"\0" * 100)
    nsight(tmp_path / "cpu", "DROP TABLE CUPTI_ACTIVITY_KIND_KERNEL;")
    for name, advice in (("cut", "export it again"), ("cpu", "--trace=cuda"), ("r.nsys-rep", "nsys export")):
        result = cli("stats", tmp_path / name)
        assert result.code == 2 and advice in result.err


@pytest.mark.parametrize("kind", ["xplane", "kineto", "nsight"])
def test_a_compressed_pipe_gives_the_same(tmp_path, kind):
    many_kernels(tmp_path / "kineto", 5)
    nsight(tmp_path / "nsight")
    path = DEMO / "profiles/emulated_h100_train.xplane.pb" if kind == "xplane" else tmp_path / kind
    command = [sys.executable, "-m", "irlens_tui", "stats", "-", "--json"]
    piped = subprocess.run(command, input=gzip.compress(path.read_bytes()), capture_output=True, cwd=ROOT)
    assert [json.loads(line) for line in piped.stdout.splitlines()] == records("stats", path) != []


@pytest.mark.parametrize(
    "text",
    [
        'events = json.load(f)["traceEvents"]\nkernels = [{"ph": "X", "cat": "kernel"}]\n',
        '[{"name": "dynamo", "ph": "B", "cat": "dynamo_timed", "ts": 1}]',
        '{"traceEvents": [{"name": "Frontend", "ph": "X", "ts": 1, "dur": 2}]}',
    ],
)
def test_other_files_that_mention_events_are_not_claimed(tmp_path, text):
    (tmp_path / "other").write_text(text)
    assert "no known trace" in cli("stats", tmp_path / "other").err


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("nvjet_tst_128x64_64x8_1x1_h_bz_NNT", True),
        ("void flash::flash_fwd_kernel<Traits>(Params)", True),
        ("Cijk_Ailk_Bljk_BBS_BH_MT256x224x64_MI16x16x16x1_SN", True),
        ("ampere_bf16_s16816gemm_bf16_128x128_nn", True),
        ("void vllm::reshape_and_cache_flash_kernel<float>(float*)", None),
        ("sm80_xmma_gemm_f32f32_f32f32_f32_nn_n_tilesize64x64x8_stage3_ffma_aligna4", None),
        ("volta_sgemm_128x32_nt", None),
    ],
)
def test_tensor_cores_are_claimed_only_where_the_name_shows_them(name, verdict):
    assert uses_tensor_cores(name) is verdict


def test_a_report_is_passed_over_in_silence_only_beside_its_own_export(tmp_path):
    nsight(tmp_path / "monday.sqlite")
    for day in ("monday", "tuesday"):
        (tmp_path / f"{day}.nsys-rep").write_bytes(b"\0" * 100)
    warnings = cli("stats", tmp_path).err
    assert "tuesday.nsys-rep" in warnings and "monday.nsys-rep" not in warnings
