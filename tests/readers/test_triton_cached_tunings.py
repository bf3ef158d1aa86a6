import json

import pytest

from tests.helpers import DATA, cli, records

CACHE = DATA / "triton/autotuned_cache.tar.xz"


def test_a_cached_tuning_lists_its_configs_with_their_variants():
    rows = records("stats", CACHE, "--table", "autotune")
    warps = {row["id"]: row["num_warps"] for row in records("stats", CACHE)}
    assert [row["median_ms"] for row in rows] == [0.03, 0.05, 0.02]
    assert [row["winner"] for row in rows] == [False, False, True]
    assert [warps[row["id"]] for row in rows] == [2, 4, 8]
    assert rows[0]["config"] == "B: 128, num_warps: 2, num_ctas: 1, num_stages: 3, maxnreg: None"
    assert rows[0]["key"] == "(4096, 'fp32', 'fp32')"


def test_the_file_opens_alone_and_an_infinite_time_is_a_failure(tmp_path):
    timings = [[{"kwargs": {"B": 1}}, [float("inf")] * 3], [{"kwargs": {"B": 2}}, 0.5]]
    (path := tmp_path / "k.autotune.json").write_text(json.dumps({"key": [1], "configs_timings": timings}))
    rows = records("stats", path, "--table", "autotune")
    assert [row["failed"] for row in rows] == [True, False]
    assert [row["winner"] for row in rows] == [False, True]


@pytest.mark.parametrize("text", ['{"key": [1], "conf', "[]", '{"key": [], "configs_timings": [[{}, []]]}'])
def test_a_broken_file_is_named(tmp_path, text):
    (tmp_path / "k.autotune.json").write_text(text)
    assert "k.autotune.json: is cut off, or is not" in cli("stats", tmp_path, "--table", "autotune").err
