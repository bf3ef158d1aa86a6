"""A compiler trace with a profile, two profiles, and the names in the table."""

import json

import pytest

from irlens_tui.analysis.kernels import short_name
from tests.helpers import cli, records

STEM_A = "c" + "a" * 51
STEM_B = "c" + "b" * 51


def compilation(digest, warps, stem="kernels"):
    metadata = {"name": "add", "hash": digest * 64, "num_warps": warps, "shared": 0}
    payload = {
        "metadata": metadata | {"target": {"backend": "cuda", "arch": 90, "warp_size": 32}},
        "file_content": {"add.ttir": "module {\n}\n"},
        "python_source": {"file_path": f"/cache/{stem}.py", "start_line": 1, "code": "def add(): ...\n"},
    }
    return {"event_type": "compilation", "pid": 1, "stack": [], "payload": payload}


def launch(threads, dur=5, op=1):
    args = {"External id": op, "grid": [8, 1, 1], "block": [threads, 1, 1], "registers per thread": 40}
    return {"ph": "X", "cat": "kernel", "name": "add", "ts": 0, "dur": dur, "args": args}


def inductor_op(stem, op):
    return {"ph": "X", "cat": "cpu_op", "name": "add", "args": {"External id": op, "kernel_hash": stem}}


def profile(path, *events):
    path.write_text(json.dumps({"schemaVersion": 1, "traceEvents": events}))
    return path


@pytest.fixture
def inputs(tmp_path):
    def inputs(compilations, *events):
        lines = (json.dumps(event, separators=(",", ":")) + "\n" for event in compilations)
        (tmp_path / "trace.ndjson").write_text("".join(lines))
        return tmp_path / "trace.ndjson", profile(tmp_path / "profile.json", *events)

    return inputs


def times(paths):
    return {(row["hash"] or "-")[0]: row["total_us"] for row in records("stats", *paths)}


def test_the_number_of_warps_picks_the_variant(inputs):
    paths = inputs([compilation("1", 4), compilation("2", 8)], launch(256), launch(256))
    assert times(paths) == {"2": 10, "1": None}
    row = records("stats", *paths)[0]
    assert (row["registers"], row["occupancy_pct"], row["timed_launches"]) == (40, 75, 2)


def test_variants_that_fit_equally_get_no_time_and_it_is_said(inputs):
    paths = inputs([compilation("1", 4), compilation("2", 4)], launch(128))
    assert times(paths) == {"-": 5, "1": None, "2": None}
    assert len(records("stats", *paths)[0]["ambiguous_with"]) == 2
    assert "ambiguous: 2 variants" in cli("stats", *paths).out


def test_inductors_hash_tells_kernels_of_one_name_apart(inputs):
    events = [launch(128, 5, op=1), launch(128, 7, op=2), inductor_op(STEM_A, 1), inductor_op(STEM_B, 2)]
    assert times(inputs([compilation("1", 4, STEM_A), compilation("2", 4, STEM_B)], *events)) == {
        "1": 5,
        "2": 7,
    }


def test_the_same_name_from_another_generated_file_is_not_joined(inputs):
    paths = inputs([compilation("1", 4, STEM_A)], inductor_op(STEM_B, 1), launch(128))
    assert times(paths) == {"-": 5, "1": None}


def test_a_graph_replay_does_not_borrow_an_eager_launchs_hash(inputs):
    events = [inductor_op(STEM_A, 1), launch(128, 5, op=1), launch(128, 7, op=None)]
    paths = inputs([compilation("1", 4, STEM_A), compilation("2", 4, STEM_B)], *events)
    assert times(paths) == {"-": 7, "1": 5, "2": None}


def test_two_profiles_are_compared_worst_regression_first(tmp_path):
    old = profile(tmp_path / "old.json", launch(128, 9), launch(256, 5))
    new = profile(tmp_path / "new.json", launch(128, 8), launch(256, 7))
    assert [row["delta_total_us"] for row in records("stats", new, "--against", old)] == [2, -1]


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("triton_poi_fused_add_0", "triton_poi_fused_add_0"),
        ("loop_add_fusion.kd", "loop_add_fusion"),
        ("<unnamed>::nvfuser_f0(<unnamed>::Tensor<float, (int)2>)", "nvfuser_f0"),
        ("void at::native::(anonymous namespace)::pool<float, float>(int, Params)", "pool<…>"),
        (
            "void at::native::elementwise_kernel<4, at::native::UnaryFunctor<MulFunctor<float> > >(int)",
            "elementwise_kernel<MulFunctor…>",
        ),
        (
            "void ck_tile::kentry<ck_tile::gfx950_t, 2, ck_tile::FmhaFwdKernel<A> >(B)",
            "kentry<FmhaFwdKernel…>",
        ),
        ("std::enable_if<!(false), void>::type internal::gemvx::run<int>(P)", "run<…>"),
    ],
)
def test_short_names(name, short):
    assert short_name(name) == short


def test_compared_ops_keep_their_whole_names(tmp_path):
    op = {"ph": "X", "cat": "cpu_op", "name": "aten::add", "ts": 0}
    old = profile(tmp_path / "old", op | {"dur": 2})
    new = profile(tmp_path / "new", op | {"dur": 3})
    assert "aten::add  2 µs → 3 µs (+1 µs)" in cli("stats", new, "--against", old, "--table", "ops").out
