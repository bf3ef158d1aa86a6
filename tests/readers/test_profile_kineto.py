import json
import random
import threading

import pytest
from pytest import approx

from irlens_tui.analysis.ops import op_rows
from irlens_tui.model.cancel import Cancelled, cancelled_by
from irlens_tui.model.records import KernelRun, OpLog
from irlens_tui.readers.profiles.kineto import events as event_stream
from tests.benchmarks.profile_inputs import kineto_trace, many_kernels
from tests.helpers import DATA, cli, opened, read_bytes, records

TRAIN = DATA / "profiles/torch_cpu_train.pt.trace.json.gz"
H100 = {"id": 0, "name": "NVIDIA H100 80GB HBM3", "computeMajor": 9, "computeMinor": 0}


def event(cat, name, ts=0, dur=1, **args):
    return {"ph": "X", "cat": cat, "name": name, "pid": 1, "tid": 1, "ts": ts, "dur": dur, "args": args}


def kernel(name, dur=1, **args):
    return event("kernel", name, dur=dur, **{"device": 0, "grid": [1, 1, 1], "block": [128, 1, 1], **args})


def launch(ts, correlation):
    return event("cuda_runtime", "cudaLaunchKernel", ts, 1, correlation=correlation)


def trace(*events, device=H100, **layout):
    return json.dumps(
        {"schemaVersion": 1, "deviceProperties": [device], "traceEvents": events}, **layout
    ).encode()


@pytest.fixture
def synthetic(tmp_path, monkeypatch):
    """Large enough to be read in pieces, some of which are passed over."""
    monkeypatch.setattr(event_stream, "_ALWAYS_PARSED", 0)
    kineto_trace(tmp_path / "synthetic.json", 0.6)
    return tmp_path / "synthetic.json"


def ops(path):
    return {row["name"]: row for row in records("stats", path, "--table", "ops")}


def names(result):
    return {row["name"] for row in result.records}


@pytest.mark.parametrize(
    "reformat",
    [
        lambda value: json.dumps(value, separators=(",", ":")),
        lambda value: json.dumps(value, indent=7, sort_keys=True),
        lambda value: json.dumps(dict(reversed(value.items())), indent="\t"),
        lambda value: "\ufeff\r\n" + json.dumps(value, indent=1).replace("\n", "\r\n\r\n"),
        lambda value: json.dumps({"metadata": {"environment": ["x" * 50] * 5000}, **value}, indent=1),
    ],
)
def test_any_layout_gives_the_same_tables(synthetic, write, reformat):
    value = json.loads(synthetic.read_text())
    path = write(reformat(value).encode())
    result = cli("stats", path, "--json")
    assert (result.records, result.err) == (records("stats", synthetic), "")
    assert sum(row["launches"] for row in result.records) == sum(
        e["cat"] == "kernel" for e in value["traceEvents"]
    )
    assert ops(path) == ops(synthetic)


def test_a_bare_list_of_events_opens(write):
    assert names(cli("stats", write(json.dumps([kernel("k")], sort_keys=True).encode()), "--json")) == {"k"}


def test_objects_and_brackets_inside_an_event_do_not_end_it(write, monkeypatch):
    monkeypatch.setattr(event_stream, "_ALWAYS_PARSED", 0)
    inner = [{"name": "a"}, {"name": "b"}, {"id": 1}]
    events = [event("cpu_op", 'a},  {"ph": b}]}', inner=inner, more=1)] * 700 + [
        kernel("k", inner=inner)
    ] * 700
    result = cli("stats", write(trace(*events)), "--json")
    assert ([row["launches"] for row in result.records], result.err) == ([700], "")


def test_what_torch_wrote_invalid_is_repaired_and_counted():
    path = DATA / "profiles/torch_cpu_awkward_names.pt.trace.json.gz"
    result = cli("stats", path, "--table", "ops", "--json")
    assert {'say "hi"', "a},  {b", "[bold]x[/]", "C:/temp/new"} < names(result)
    assert sum(row["count"] for row in result.records) == 48
    assert result.err.count("\n") == 1
    assert "1 event had invalid JSON, which was repaired" in result.err
    assert not opened(path).facts.damaged


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    ("raw", "name"),
    [(b'a "b", c', 'a "b", c'), (b"a\x01b", "a\x01b"), (b"a\xffb", "a\ufffdb"), (rb"C:\Users", r"C:\Users")],
)
def test_invalid_names_are_repaired(write, indent, raw, name):
    data = trace(kernel("first"), kernel("NAME"), kernel("NAME"), indent=indent).replace(b"NAME", raw)
    result = cli("stats", write(data), "--json")
    assert names(result) == {"first", name}
    assert "2 events had invalid JSON" in result.err


def test_bare_quotes_in_an_argument_and_a_broken_header_are_survived(write):
    data = trace(kernel("k", note="NOTE"), indent=1).replace(b"NOTE", b'a "b".py')
    (row,) = records("stats", write(data.replace(b'"schemaVersion": 1', b'"schemaVersion": "{/"a/": 1}"')))
    assert row["arch"] == "sm_90"


def test_damage_in_a_piece_without_kernels_is_told_with_the_ops(synthetic, write):
    path = write(synthetic.read_bytes().replace(b'"Python id": 700,', b'"Python id" 700,'))
    assert cli("stats", path).err == ""
    assert "left out in 1 place" in cli("stats", path, "--table", "ops").err


def test_one_event_over_the_limit_is_refused_but_one_long_line_is_not(write):
    data = trace(*[kernel("before")] * 9000, kernel("huge", note="x" * 3_000_000), kernel("after"))
    result = cli("stats", write(data), "--json", "--max-record-mb", 1)
    assert {row["name"]: row["launches"] for row in result.records} == {"before": 9000, "after": 1}
    assert "1 event left out" in result.err and "--max-record-mb" in result.err


@pytest.mark.parametrize(
    "nest", [b"[" * 200_000 + b"]" * 200_000, b'{"ph":' * 100_000 + b"1" + b"}" * 100_000], ids="ab"
)
def test_absurd_nesting_is_refused(write, nest):
    data = trace(kernel("before"), kernel("deep", note="NEST"), kernel("after")).replace(b'"NEST"', nest)
    result = cli("stats", write(data), "--json")
    assert names(result) == {"before", "after"}
    assert "nested too deeply" in result.err


@pytest.mark.parametrize("indent", [None, 2])
def test_every_undamaged_event_survives_cuts_corruption_and_splices(write, indent):
    chance = random.Random(6)
    pieces = [json.dumps(kernel(f"k{n}", correlation=n), indent=indent).encode() for n in range(40)]
    data = trace().removesuffix(b"]}") + b",\n".join(pieces) + b"]}"
    places = [data.index(piece) for piece in pieces]
    for _ in range(120):
        start = chance.randrange(places[1], len(data))
        end = chance.choice([start + 1, start + chance.randrange(600), len(data)])
        patch = chance.choice([b"", chance.randbytes(9), b"\0" * 50, data[start // 2 : start // 2 + 90]])
        path = write(data[:start] + patch + data[end:])
        result = cli("stats", path, "--json")
        whole = {f"k{n}" for n, at in enumerate(places) if at + len(pieces[n]) <= start or at >= end}
        assert whole <= names(result), (start, end, patch)
        assert result.err or len(result.records) >= 40 - 1 - (end - start) // len(pieces[0])
        assert cli("stats", path, "--table", "ops").code == 0


def test_values_of_the_wrong_type_cause_no_crash(write):
    shapes = {
        "Input Dims": [[2, 2], [2, 2]],
        "Input type": ["float", "float"],
        "External id": 1,
        "kernel_hash": "c",
    }
    good = [
        event("cpu_op", "aten::mm", 0, 9, **shapes),
        event("cuda_runtime", "launch", 1, correlation=1, grid=[1]),
    ]
    good += [kernel("k", correlation=1), event("cuda_profiler_range", "r", a__b=1)]
    for value in (None, "x", -1, 1e308, [[1], {}], {"a": 1}, True):
        odd = [own | {key: value} for own in good for key in own]
        odd += [own | {"args": own["args"] | {key: value}} for own in good for key in own["args"]]
        path = write(trace(*good, *odd))
        assert cli("stats", path).code == cli("stats", path, "--table", "ops").code == 0


def test_an_op_without_a_time_is_counted_as_left_out(write):
    result = cli("stats", write(trace(event("cpu_op", "a"), event("cpu_op", "b", ts=None))), "--table", "ops")
    assert "1 event with no valid time" in result.err


def test_a_cut_is_reported(write):
    result = cli("stats", write(trace(kernel("a"), kernel("b"))[:-20]), "--json")
    assert names(result) == {"a"}
    assert "cut off" in result.err


def test_occupancy_is_recomputed_and_annotations_are_no_kernels(write):
    launch = {"registers per thread": 32, "shared memory": 100_000, "est. achieved occupancy %": 0}
    (row,) = records(
        "stats", write(trace(kernel("k", 1.234, **launch), event("gpu_user_annotation", "step")))
    )
    assert (row["occupancy_pct"], row["occupancy_limiter"], row["total_us"]) == (12.5, "shared memory", 1.234)


def test_an_amd_card_is_not_taken_for_nvidias_of_the_same_number(write):
    radeon = {"id": 0, "name": "AMD Radeon RX 9070", "computeMajor": 12, "computeMinor": 0, "warpSize": 32}
    assert records("stats", write(trace(kernel("k"), device=radeon)))[0]["arch"] is None


def test_rates_use_the_kernels_time_not_the_hosts(synthetic):
    found = ops(synthetic)
    on_gpu = sum(row["total_us"] for row in records("stats", synthetic))
    flops = sum(2 * (64 << launch % 5) * 1024 * 4096 for launch in range(1, found["aten::mm"]["count"] + 1))
    assert found["aten::mm"]["device_us"] == approx(on_gpu)
    assert found["aten::mm"]["gflop_per_s"] == approx(flops / on_gpu / 1000)
    assert (found["aten::linear"]["device_us"], found["aten::linear"]["gflop_per_s"]) == (None, None)
    assert found["aten::linear"]["self_us"] == 2 * found["aten::linear"]["count"]


def test_a_host_time_beside_a_gpu_gives_no_rate(write):
    shapes = {"Input Dims": [[64, 64], [64, 64]], "Input type": ["float", "float"]}
    assert ops(write(trace(event("cpu_op", "aten::mm", **shapes))))["aten::mm"]["gflop_per_s"] is None


@pytest.mark.parametrize("path", [TRAIN, DATA / "profiles/torch_cpu_python_export.pt.trace.json.gz"])
def test_flops_on_a_cpu_equal_torchs_own_count(path):
    runs = {run.name: run for run in opened(path).facts.of(OpLog)[0].read("op")}
    assert (runs["aten::addmm"].flops, runs["aten::mm"].flops) == (589824, 655360)
    assert runs["aten::mm"].estimated


def test_a_backward_op_shows_where_its_forward_op_ran():
    origin = next(row for row in op_rows(opened(TRAIN)) if row.name == "GeluBackward0").origin()
    assert origin.details["forward op"] == "aten::gelu"
    assert origin.stacks[-1].frames[0].file == "torch_cpu.py"
    assert not any(" at 0x" in frame.function for stack in origin.stacks for frame in stack.frames)


def test_a_launch_finds_its_op_by_time_not_by_external_id(write):
    events = [
        event("cpu_op", "wrong", 0, 5, **{"External id": 7}),
        event("cpu_op", "right", 10, 5, **{"External id": 1, "Input Dims": [[3]]}),
        event("cuda_driver", "cuLaunchKernel", 11, 1, correlation=7),
        kernel("k", correlation=7, **{"External id": 7}),
        kernel("orphan", correlation=8),
    ]
    launched, orphan = (run.origin().details for run in opened(write(trace(*events))).facts.of(KernelRun))
    assert (launched["op"], launched["Input Dims"]) == ("right", [[3]])
    assert "not in the profile" in orphan["launched by"]


def test_reading_ops_can_be_cancelled_and_asked_for_again(write):
    workspace = opened(write(read_bytes(TRAIN)))
    stop = threading.Event()
    stop.set()
    with cancelled_by(stop), pytest.raises(Cancelled):
        op_rows(workspace)
    assert sum(row.count for row in op_rows(workspace)) == 120


def test_there_is_no_row_cap(tmp_path):
    many_kernels(tmp_path / "many.json", 1500)
    assert len(records("stats", tmp_path / "many.json")) == 1500


OLD_LAYOUT = b"""{"traceEvents": [
  {
    "ph": "X", "cat": "user_annotation", "name": "NAME", "pid": 1, "tid": "main",
    "ts": 0, "dur": 5
  },
  {
    "ph": "X", "cat": "kernel", "name": "real", "pid": 0, "tid": 7,
    "ts": 1, "dur": 2, "args": {"device": 0}
  }
]}"""
ANNOTATED = [event("user_annotation", "NAME"), kernel("real")]


@pytest.mark.parametrize("data", [trace(*ANNOTATED), trace(*ANNOTATED, indent=2), OLD_LAYOUT])
@pytest.mark.parametrize(
    "name", ['block "a", "cat": "kernel', '"a", "pid": 0, "cat": "kernel", "x": "', 'a"b", "ph": "X']
)
def test_a_name_that_imitates_keys_stays_a_name(write, data, name):
    path = write(data.replace(b"NAME", name.encode()))
    assert names(cli("stats", path, "--table", "kernels", "--json")) == {"real"}
    assert name in ops(path)


@pytest.mark.parametrize("data", [trace(*ANNOTATED, indent=2), OLD_LAYOUT])
@pytest.mark.parametrize(("before", "after"), [('say "hi"', "fake"), ("hi", 'a "fake"')])
def test_a_name_that_imitates_a_whole_event_is_no_kernel(write, data, before, after):
    name = before + '"}, {"ph": "X", "cat": "kernel", "name": "' + after
    result = cli("stats", write(data.replace(b"NAME", name.encode())), "--table", "kernels", "--json")
    assert names(result) == {"real"}
    assert "left out in 1 place" in result.err
