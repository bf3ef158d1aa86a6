"""Figures add up over the workers of one recording, and never over two recordings."""

import json
import shutil

import pytest

from tests.helpers import DEMO, cli, records

XPLANE = DEMO / "profiles/emulated_h100_train.xplane.pb"


def write_profile(path, duration, rank=None):
    kernel = {"ph": "X", "cat": "kernel", "name": "scale", "pid": 0, "tid": 7, "ts": 10, "dur": duration}
    kernel["args"] = {"device": rank or 0, "stream": 7, "correlation": 1}
    header = {} if rank is None else {"distributedInfo": {"rank": rank, "world_size": 2}}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"schemaVersion": 1, **header, "traceEvents": [kernel]}))


@pytest.mark.parametrize(
    ("ranks_by_file", "totals"),
    [
        ({"a.json": None, "b.json": None}, [("b.json", 2), ("a.json", 1)]),
        ({"a.json": 0, "b.json": 1}, [(None, 3)]),
        ({"rank0/t.json": 0, "rank1/t.json": 1}, [(None, 3)]),
        ({"9/a.json": 0, "9/b.json": 1, "10/a.json": 0, "10/b.json": 1}, [("10", 12), ("9", 3)]),
        ({"a1.json": 0, "b1.json": 1, "a2.json": 0, "b2.json": 1}, [("a2.json +1", 12), ("a1.json +1", 3)]),
        ({"a.json": 0, "b.json": 0, "c.json": 1}, [("c.json", 4), ("b.json", 2), ("a.json", 1)]),
        (
            {"n_9.1700000000000.pt.trace.json": 0, "n_1.1700000009000.pt.trace.json": 0},
            [("2023-11-14T22:13:29Z", 2), ("2023-11-14T22:13:20Z", 1)],
        ),
    ],
)
def test_only_the_ranks_of_one_cycle_add_up(tmp_path, ranks_by_file, totals):
    for number, (name, rank) in enumerate(ranks_by_file.items()):
        write_profile(tmp_path / name, 2**number, rank)
    assert [(row["recording"], row["total_us"]) for row in records("stats", tmp_path)] == totals


def test_cycles_are_not_counted_as_gpus(tmp_path):
    for name in ("1.json", "2.json"):
        write_profile(tmp_path / name, 5, rank=0)
    lead = cli("stats", tmp_path).out.splitlines()[0]
    assert lead.startswith("2 recordings")
    assert "GPUs" not in lead


@pytest.mark.parametrize(("table", "figure"), [("kernels", "total_us"), ("ops", "self_us")])
def test_each_folder_of_a_jax_log_is_a_recording(tmp_path, table, figure):
    for name in ("first", "second"):
        (folder := tmp_path / "plugins/profile" / name).mkdir(parents=True)
        shutil.copy(XPLANE, folder / "host.xplane.pb")
    alone = [row[figure] for row in records("stats", XPLANE, "--table", table)]
    rows = records("stats", tmp_path, "--table", table)
    assert [row[figure] for row in rows if row["recording"] == "first"] == alone
    assert [row[figure] for row in rows if row["recording"] == "second"] == alone
    compared = cli("stats", tmp_path, "--against", XPLANE, "--table", table, "--json")
    assert {row[f"delta_{figure}"] for row in compared.records} == {0}
    assert "only the last, second, is compared" in compared.err
