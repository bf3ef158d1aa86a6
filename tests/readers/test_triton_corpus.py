"""Every Triton trace of the corpus against its independently counted answers."""

import json
import re

import pytest

from irlens_tui.diff.document import Document
from irlens_tui.model.text import split_lines
from tests.helpers import CORPUS, cli, expected, needs_corpus, opened, read_bytes, records

pytestmark = needs_corpus

TRITON = CORPUS / "triton"
FILES = expected("triton").get("files", {})
PARSED = [name for name in FILES if "/raw/" not in name and "2025-05" not in name]
STATS = {"launches": "launches", "benchmark_launches": "benchmark_launches", "num_warps": "num_warps"}
STATS |= {"num_stages": "num_stages", "shared": "shared_bytes", "cache_hit": "cache_hit", "name": "name"}


@pytest.mark.parametrize("name", FILES)
def test_kernels_and_metadata(name):
    result = cli("stats", TRITON / name, "--json")
    assert result.err == ""
    rows = [row for row in result.records if row["hash"]]
    assert [row["hash"] for row in rows] == [kernel["hash"] for kernel in FILES[name]["kernels"]]
    for row, kernel in zip(rows, FILES[name]["kernels"], strict=True):
        assert {ours: row[ours] for ours in STATS.values()} == {
            ours: kernel.get(key) for key, ours in STATS.items()
        }
        assert row["compile_us"] == (None if kernel.get("cache_hit") else kernel.get("compile_us"))
    hashless = {row["name"]: row["launches"] for row in result.records if not row["hash"]}
    assert hashless == FILES[name].get("launches_without_hash", {})


@pytest.mark.parametrize("name", FILES)
def test_stages(name):
    workspace = opened(TRITON / name)
    by_hash = {kernel.hash: workspace.tree.get(key) for key, kernel in workspace.facts.kernels.items()}
    for kernel in FILES[name]["kernels"]:
        entry = by_hash[kernel["hash"]]
        texts = {
            child.node.name: child.node.text() for child in workspace.tree.children(entry) if child.node.text
        }
        steps = [child.node.name for child in entry.children if child.node.kind == "step"]
        assert {step: len(split_lines(texts[step].content)) for step in steps} == kernel.get(
            "stage_lines", {}
        )
        assert steps == [
            s for s in ("source", "ttir", "ttgir", "llir", "ptx", "amdgcn", "sass") if s in steps
        ]
        if steps:
            assert texts["python"].first_line == kernel["python_start_line"]
            assert len(entry.node.stacks()[0].frames) == kernel["stack_frames"]


@pytest.mark.parametrize("name", FILES)
def test_varying_launch_fields(name):
    rows = records("stats", TRITON / name, "--table", "launches")
    for kernel in FILES[name]["kernels"]:
        ours = {
            row["field"]: {"distinct": len(row["values"])}
            if row["field"] == "stack"
            else [[value["value"], value["count"]] for value in row["values"]]
            for row in rows
            if row["hash"] == kernel["hash"]
        }
        assert json.dumps(ours, sort_keys=True) == json.dumps(kernel.get("varying", {}), sort_keys=True)


def has_no_location(document, line):
    """The peer gives these lines a neighbour's: `loc(unknown)` in its 2025 files, and `.loc` with line 0."""
    lines = [statement.text for statement in document.statements]
    if alias := re.search(r"loc\((#loc\d+)\)$", lines[line]):
        return f"{alias[1]} = loc(unknown)" in lines
    directives = (text.split() for text in reversed(lines[:line]) if text.split()[:1] == [".loc"])
    return next(directives, ["", "", ""])[2] == "0"


def lines_named_in_inline_asm(payload):
    """The peer believes these `.loc` directives, which count the lines of the assembly."""
    ptx = "".join(text for file, text in payload["file_content"].items() if file.endswith(".ptx"))
    files = dict(re.findall(r'\.file\s+(\d+) "(.*?)"', ptx))
    blocks = "".join(re.findall(r"(?s)// begin inline asm.*?// end inline asm", ptx))
    return {(files[file], int(line)) for file, line in re.findall(r"\.loc\s+(\d+) (\d+)", blocks)}


@pytest.mark.parametrize("name", PARSED)
def test_source_links_agree_with_the_peer(name):
    workspace = opened(TRITON / name)
    checked = 0
    by_hash = {kernel.hash: workspace.tree.get(key) for key, kernel in workspace.facts.kernels.items()}
    for line in read_bytes(TRITON / name).split(b"\n"):
        if not line.startswith(b'{"event_type":"compilation"'):
            continue
        payload = json.loads(line)["payload"]
        steps = {
            child.node.name: child for child in workspace.tree.children(by_hash[payload["metadata"]["hash"]])
        }
        miscounted = lines_named_in_inline_asm(payload)
        for stage, mapping in payload.get("source_mappings", {}).items():
            if stage == "python" or stage not in steps:
                continue
            document = Document(steps[stage].node.text())
            for number, theirs in mapping.items():
                statement = document.statements[document.parsed.at_line(int(number) - 1)]
                if statement.key is None or statement.key.startswith(".") or not theirs["line"]:
                    continue  # Location definitions, comments and directives are noise here.
                if has_no_location(document, int(number) - 1) or "@[" in theirs["file"]:  # its misreading
                    continue
                if stage in ("ptx", "sass") and (theirs["file"], theirs["line"]) in miscounted:
                    continue
                ours = [(frame.file, frame.line) for frame in document.locations.get(int(number) - 1, ())]
                assert (theirs["file"], theirs["line"]) in ours, (stage, number, statement.text)
                checked += 1
    assert checked > 10


@pytest.mark.parametrize("folder", ["raw", "parsed"])
def test_ranks_are_joined(folder):
    rows = records("stats", TRITON / "made/two_ranks" / folder)
    assert [
        (row["id"].split("/")[0], row["name"]) for row in rows if row["num_warps"] and row["launches"]
    ] == [(rank, name) for rank in ("rank_0", "rank_1") for name in ("fill_kernel", "shard_sum_kernel")]


def test_real_launches_beside_benchmarks():
    trace = TRITON / "public/2025-07_complex_kernels"
    matmul = [row for row in records("stats", trace) if row["name"] == "matmul_kernel"]
    assert sum(row["benchmark_launches"] for row in matmul) == 1550
    spanning = {
        (row["name"], row["field"]): row["values"]
        for row in records("stats", trace, "--table", "launches", "--no-benchmarks")
        if row["hash"] is None
    }
    assert [value["count"] for value in spanning["matmul_kernel", "extracted_args.a_ptr.shape"]] == [1, 1, 1]
    assert len(spanning["fused_op_kernel", "extracted_args.scale_factor.value"]) > 1
    assert len(spanning["fused_op_kernel", "extracted_args.ACTIVATION.value"]) == 2


@pytest.mark.parametrize("name", [name for name in FILES if "peer_autotune_analysis" in FILES[name]])
def test_winners_agree_with_the_peer(name):
    winners = {row["hash"] for row in records("stats", TRITON / name, "--table", "autotune") if row["winner"]}
    assert winners == {tuning["winner"] for tuning in FILES[name]["peer_autotune_analysis"]}


@pytest.mark.parametrize(
    "run",
    sorted(path.parent for path in TRITON.glob("*/*/parsed") if (path.parent / "raw").is_dir()),
    ids=str,
)
def test_a_raw_trace_equals_its_parsed_form(run):
    result = cli("diff", run / "raw", run / "parsed", "--json")
    differing = [record["old"] for record in result.records if record["status"] != "same"]
    assert differing == (["early_kernel/no-hash"] if run.name == "awkward" else [])
    assert records("stats", run) == records("stats", run / "raw")


def test_cache_and_dump_folders():
    rows = records("stats", CORPUS / "mlir/made/cache_dir")
    assert sorted((row["name"], row["arch"], row["registers"] is None) for row in rows) == [
        ("double", "sm_90", False),
        ("double", "sm_90", False),
        ("softmax", "gfx942", False),
        ("softmax", "sm_90", False),
    ]
    steps = [row["name"] for row in records("ls", CORPUS / "mlir/made/dump_dir") if row["kind"] == "step"]
    assert steps == ["ttir", "ttgir", "llir", "ptx", "sass"]


def test_two_triton_versions():
    old, new = (CORPUS / f"mlir/public/matmul_triton_{version}" for version in ("3.1.0", "3.4.0"))
    (ttgir,) = [record for record in records("diff", old, new) if record["new"].endswith("/ttgir")]
    assert ttgir["ops"]["tt.dot"] == [4, 1]
    assert "+ #mma = " in cli("diff", old, new, "--stat").out
