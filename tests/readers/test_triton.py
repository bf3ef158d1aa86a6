import gzip
import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from irlens_tui.diff.document import Document
from irlens_tui.diff.links import LinkIndex
from irlens_tui.readers.triton.compilation import summarise, summarise_quickly
from tests.helpers import DATA, DEMO, cli, opened, read_bytes, records, text_at

TRITON = DATA / "triton"
MATMUL = DEMO / "triton/matmul_fused.ndjson.gz"
ATTENTION = DEMO / "triton/attention_sm80.ndjson.gz"
AXPY = read_bytes(TRITON / "axpy_gzip.bin.ndjson")
AWKWARD = read_bytes(TRITON / "awkward.ndjson.gz")


def test_stages_come_in_pipeline_order_after_the_source():
    rows = [row for row in records("ls", ATTENTION) if row["id"].startswith("softmax_kernel/49b85173/")]
    assert [row["name"] for row in rows] == ["python", "ttir", "ttgir", "llir", "ptx", "sass", "metadata"]
    assert [row.get("base", "").rpartition("/")[2] for row in rows[1:6]] == [
        "python",
        "ttir",
        "ttgir",
        "llir",
        "ptx",
    ]


def test_variants_are_labelled_by_what_differs():
    labels = [row["label"] for row in records("ls", MATMUL) if row["kind"] == "kernel"]
    assert labels[0] == "stages=1 BM=32 BN=32"
    assert labels[3:] == ["ACTIVATION=none", "ACTIVATION=relu"]


def test_benchmarks_are_counted_apart():
    assert [(row["launches"], row["benchmark_launches"]) for row in records("stats", MATMUL)] == [
        (9, 9), (11, 9), (10, 9), (2, 0), (2, 0)
    ]  # fmt: skip


def test_a_cache_hit_has_no_compile_time():
    rows = records("stats", TRITON / "axpy_zstd_cachehit.bin.ndjson")
    assert {(row["cache_hit"], row["compile_us"]) for row in rows} == {(True, None)}


def test_registers_are_exact_for_amd_estimated_from_sass_and_never_from_ptx():
    amd, sass, ptx = (
        records("stats", path)[0] for path in (TRITON / "attention_gfx942.ndjson.gz", ATTENTION, MATMUL)
    )
    assert (amd["registers"], amd["estimated"]) == (94, [])
    assert (sass["registers"], sass["estimated"]) == (72, ["registers", "occupancy_pct"])
    assert (ptx["registers"], ptx["occupancy_pct"]) == (None, None)


def test_launches_without_a_hash_or_a_compilation_are_kept():
    rows = records("stats", TRITON / "awkward.ndjson.gz")
    assert [(row["name"], row["hash"] is None, row["launches"]) for row in rows[:2]] == [
        ("early_kernel", True, 1),
        ("unlogged_kernel", False, 2),
    ]
    assert "No IR was recorded" in cli("show", TRITON / "awkward.ndjson.gz", "--at", "94f0bd2e").err


def test_fields_that_the_peer_hides_vary():
    rows = records("stats", TRITON / "awkward.ndjson.gz", "--table", "launches")
    values = {row["field"]: [value["value"] for value in row["values"]] for row in rows if row["hash"]}
    assert values["extracted_args.stream_k.value"] == [2, 3]
    assert values["extracted_args.src.base.shape"] == [[32, 32], [64, 32]]
    assert str(values["extracted_args.limit.value"]) == "['inf', 'nan', -0.0]"


def test_an_integer_over_64_bits_keeps_its_digits():
    trace = TRITON / "awkward_v032.ndjson.gz"
    assert "1180591620717411303425" in cli("stats", trace, "--table", "launches", "--json").out
    assert "SEED=1180591620717411303425" in cli("ls", trace).out


def test_two_tunings_from_one_line_are_both_kept():
    rows = records("stats", TRITON / "awkward.ndjson.gz", "--table", "autotune")
    assert [
        (row["key"][:5], row["median_ms"], row["winner"], row["failed"], bool(row["hash"])) for row in rows
    ] == [
        ("(1024", 0.03, True, False, True),
        ("(1024", 0.05, False, False, True),
        ("(1024", None, False, True, False),
        ("(2048", 0.02, True, False, True),
        ("(2048", 0.04, False, False, True),
        ("(2048", None, False, True, False),
    ]


def test_without_autotune_events_the_winners_come_from_the_launches(tmp_path):
    lines = [line for line in read_bytes(MATMUL).split(b"\n") if b'"event_type":"autotune"' not in line]
    (tmp_path / "t").write_bytes(b"\n".join(lines))
    derived, recorded = (records("stats", path, "--table", "autotune") for path in (tmp_path / "t", MATMUL))
    assert [(row["hash"], row["winner"]) for row in derived] == [
        (row["hash"], row["winner"]) for row in recorded
    ]
    assert {row["median_ms"] for row in derived} == {None}


def test_a_rank_none_file_joins_the_rank_of_its_process():
    rows = records("stats", TRITON / "two_ranks")
    assert [row["id"].split("/")[0] for row in rows] == ["rank_0", "rank_0", "rank_1", "rank_1"]
    assert all(row["num_warps"] and row["launches"] for row in rows)


@pytest.mark.parametrize(
    "trace,stage",
    [(ATTENTION, s) for s in ("ttir", "ttgir", "llir", "ptx", "sass")]
    + [(TRITON / "attention_gfx942.ndjson.gz", "amdgcn")],
)
def test_inlined_calls_link_out_to_the_users_line(trace, stage):
    workspace = opened(trace)
    kernel = workspace.tree.root.children[0].children[0].id
    python, ir = (Document(text_at(workspace, f"{kernel}/{name}")) for name in ("python", stage))
    inlined = [line for line, frames in ir.locations.items() if frames[-1].file.endswith("blocks.py")]
    links = LinkIndex(python, ir)
    assert inlined
    assert {
        python.statements[at].text.strip()[:5] for line in inlined for at in links.around(True, line).old
    } == {"out ="}


def test_a_placeholder_is_no_stage_text(tmp_path):
    event = json.loads(AXPY.split(b"\n")[0])
    content = event["payload"]["file_content"]
    content[next(name for name in content if name.endswith(".ttgir"))] = "<file too large: 11000000 bytes>"
    (tmp_path / "t").write_text(json.dumps(event))
    statuses = {
        row["name"]: row["status"] for row in records("ls", tmp_path / "t", "--changes") if "status" in row
    }
    assert (statuses["ttgir"], statuses["llir"]) == ("unknown", "unknown")


def test_unknown_events_are_counted(tmp_path):
    (tmp_path / "t").write_bytes(AXPY + b'{"event_type":"novel"}\n' * 3)
    result = cli("ls", tmp_path / "t")
    assert (result.code, "3 events of the unknown type 'novel'" in result.err) == (0, True)


def events(data):
    return [json.loads(line) for line in data.split(b"\n") if line]


FORMS = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b"\n\n"),
    "no final newline": lambda data: data[:-1],
    "gzip": gzip.compress,
    "spaces and sorted keys": lambda data: "".join(
        json.dumps(e, sort_keys=True) + "\n" for e in events(data)
    ).encode(),
    "indented": lambda data: "\n".join(
        json.dumps(e, indent=2, sort_keys=True) for e in events(data)
    ).encode(),
    "indented array": lambda data: json.dumps(events(data), indent=2).encode(),
    "array on one line": lambda data: json.dumps(events(data), separators=(",", ":")).encode(),
    "launcher prefix": lambda data: b"".join(b"[rank0]:" + line for line in data.splitlines(True)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_result(tmp_path, form):
    (tmp_path / "plain").write_bytes(AWKWARD)
    (tmp_path / "other").write_bytes(FORMS[form](AWKWARD))

    def summary(path):
        launches = sorted(
            json.dumps(row, sort_keys=True) for row in records("stats", path, "--table", "launches")
        )
        tunings = sorted(json.dumps(row) for row in records("stats", path, "--table", "autotune"))
        return cli("stats", path, "--json"), records("ls", path, "--changes"), launches, tunings

    assert summary(tmp_path / "other") == summary(tmp_path / "plain")


@given(st.data())
def test_damage_costs_only_its_record(tmp_path_factory, data):
    lines = AWKWARD.splitlines(keepends=True)
    at = data.draw(st.integers(0, len(lines) - 1))
    cut = data.draw(st.integers(1, len(lines[at]) - 2))
    how = data.draw(st.sampled_from(["cut", "spliced", "nul"]))
    broken = {
        "cut": lines[at][:cut] + b"\n",
        "spliced": lines[at][:cut],
        "nul": b"\0" * cut + lines[at][cut:],
    }[how]
    folder = tmp_path_factory.mktemp("damage")
    (folder / "damaged").write_bytes(b"".join([*lines[:at], broken, *lines[at + 1 :]]))
    (folder / "without").write_bytes(b"".join([*lines[:at], *lines[at + 1 :]]))
    result = cli("stats", folder / "damaged", "--json")
    assert result.records == records("stats", folder / "without")
    assert f"damaged:{at + 1}: a cut or corrupt record" in result.err


def test_damage_deep_in_a_record_shows_when_it_is_opened(tmp_path):
    (tmp_path / "t").write_bytes(AXPY.replace(b"tt.load", b'tt"load', 1))
    result = cli("ls", tmp_path / "t")
    assert "t:1: this record is corrupt" in result.err
    assert result.out.count("/ttgir") == 1


def test_a_folder_for_two_targets_does_not_chain_them(tmp_path):
    for trace, stages in (
        (TRITON / "attention_gfx942.ndjson.gz", ["amdgcn"]),
        (ATTENTION, ["ttir", "ttgir", "llir", "ptx"]),
    ):
        workspace = opened(trace)
        for stage in stages:
            kernel = workspace.tree.root.children[1].children[0].id
            (tmp_path / f"k.{stage}").write_text(text_at(workspace, f"{kernel}/{stage}").content)
    bases = {row["name"]: row["base"] for row in records("ls", tmp_path) if row["kind"] == "step"}
    assert (bases["ptx"], bases["amdgcn"]) == ("k/kernel/llir", None)


def test_a_raw_log_and_its_parsed_copy_count_once(tmp_path):
    shutil.copy(TRITON / "norm_before.ndjson.gz", tmp_path / "log_.ndjson")
    shutil.copy(TRITON / "norm_before_parsed.ndjson.gz", tmp_path / "log__mapped.ndjson.gz")
    assert records("stats", tmp_path) == records("stats", TRITON / "norm_before.ndjson.gz")
    assert "parsed copies of an open raw log are left out" in cli("stats", tmp_path).err


@pytest.mark.parametrize("parsed_name", ["log__mapped.ndjson.gz", "f0_fc0_a0_cai-.ndjson.gz"])
def test_a_parsed_file_of_another_run_is_no_copy(tmp_path, parsed_name):
    shutil.copy(TRITON / "norm_after.ndjson.gz", tmp_path / "log_.ndjson")
    shutil.copy(TRITON / "norm_after.ndjson.gz", tmp_path / "log__mapped.ndjson.gz")
    shutil.copy(TRITON / "norm_before_parsed.ndjson.gz", tmp_path / parsed_name)
    both = records("stats", TRITON / "norm_after.ndjson.gz", TRITON / "norm_before.ndjson.gz")
    assert records("stats", tmp_path) == both


def test_a_parsed_file_is_no_copy_of_the_start_of_its_raw_log(tmp_path):
    first_line = read_bytes(TRITON / "norm_before.ndjson.gz").split(b"\n")[0]
    (tmp_path / "log_.ndjson").write_bytes(first_line + b"\n")
    shutil.copy(TRITON / "norm_before_parsed.ndjson.gz", tmp_path / "log__mapped.ndjson.gz")
    assert records("stats", tmp_path) == records("stats", TRITON / "norm_before.ndjson.gz")


@pytest.mark.parametrize("path", [MATMUL, ATTENTION, TRITON / "attention_gfx942.ndjson.gz"])
@pytest.mark.parametrize("is_parsed", [False, True])
def test_the_quick_index_of_a_compilation_equals_the_full_one(path, is_parsed):
    event = json.loads(read_bytes(path).partition(b"\n")[0])
    if is_parsed:
        event["payload"] |= {"ir_stages": [{"name": "ttir"}], "source_mappings": {"ttir": {"1": {}}}}
        event["occurrence_id"] = 0
    line = json.dumps(event, separators=(",", ":")).encode()
    assert summarise_quickly(line) == summarise(event, line) is not None
    assert summarise_quickly(line[:-1]) is None
