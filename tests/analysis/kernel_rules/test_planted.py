import json
import random

import pytest

from irlens_tui.analysis.findings.search import findings_in
from tests.analysis.kernel_rules.samples import EDGE_CASES, PLANTED, rows_of
from tests.helpers import CORPUS, DATA, cli, needs_corpus, opened, read_bytes, records

EXPECTED = json.loads((DATA / "triton" / "planted.json").read_text())


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: case["kernel"])
def test_each_planted_fault_is_found_and_its_twin_is_clean(case):
    rows = rows_of(f"{case['kernel']}/")
    assert [(row["rule"], row["line"]) for row in rows] == [(f["rule"], f["line"]) for f in case["findings"]]
    assert [row["cause"] for row in rows] == [[f["cause"]] if f["cause"] else [] for f in case["findings"]]


def test_evidence_is_the_op_and_its_instruction():
    workspace = opened(PLANTED)
    finding = findings_in(workspace).findings[0]
    shown = []
    for node, line in finding.evidence:
        stage = workspace.tree.locate(node, finding.entry.node.key)
        shown.append(stage.node.text().content.split("\n")[line])
    assert "tt.load" in shown[0] and "ld.global.b32" in shown[1]


def test_a_stage_stands_for_its_kernel():
    rows = records("stats", PLANTED, "--table", "findings", "--at", "tile_short/164b8c25/ptx")
    assert [row["rule"] for row in rows] == ["older-mma"]


def test_figures_from_a_replay_make_spills_known():
    workspace = opened(EDGE_CASES)
    key, kernel = next(iter(workspace.facts.kernels.items()))
    entry = workspace.tree.get(key)
    assert [unknown.subject for unknown in findings_in(workspace, entry).unknown] == ["spills"]
    workspace.tree.merge([kernel._replace(spill_bytes=8)])
    assert findings_in(workspace, entry).findings[-1].rule == "spills"


def edited(tmp_path, kernel, stage, edit):
    events = map(json.loads, read_bytes(PLANTED).splitlines())
    event = next(event for event in events if event["payload"]["metadata"]["name"] == kernel)
    files = event["payload"]["file_content"]
    name = f"{kernel}.{stage}"
    if edit:
        files[name] = edit(files[name])
    else:
        del files[name]
    path = tmp_path / "trace.ndjson"
    path.write_text(json.dumps(event, separators=(",", ":")) + "\n")
    return path


@pytest.mark.parametrize("edit", [None, lambda text: text[: len(text) // 4]], ids=["missing", "cut"])
@pytest.mark.parametrize(
    ("kernel", "stage", "rule"),
    [
        ("scale_ragged", "ttgir", "narrow-access"),
        ("scale_ragged", "ptx", "narrow-access"),
        ("center_wide", "sass", "spills"),
        ("shift_wide_amd", "amdgcn", "spills"),
    ],
)
def test_a_missing_or_cut_stage_is_unknown(tmp_path, kernel, stage, rule, edit):
    result = cli("stats", edited(tmp_path, kernel, stage, edit), "--table", "findings", "--json")
    assert result.records == []
    assert any(rule in line and "unknown" in line for line in result.err.split("\n"))


def test_a_ttgir_that_is_cut_among_its_locations_is_damaged(tmp_path):
    path = edited(tmp_path, "scale_ragged", "ttgir", lambda text: text[: text.rindex("#loc7 =")])
    assert "The ttgir is damaged" in cli("stats", path, "--table", "findings").err


@pytest.mark.parametrize("seed", range(12))
def test_scrambled_text_is_never_our_bug(tmp_path, seed):
    choose = random.Random(seed)

    def scramble(text):
        words = text.split(" ")
        for _ in range(12):
            words[choose.randrange(len(words))] = choose.choice(["", *words])
        return " ".join(words)

    kernel = choose.choice(["rows_odd_pitch", "gemm_while", "tile_short", "flip_each_tile", "product_ieee"])
    path = edited(tmp_path, kernel, choose.choice(["ttgir", "ttgir", "ptx", "sass"]), scramble)
    assert [cli("stats", path, "--table", table).code for table in ("findings", "lines")] == [0, 0]


@needs_corpus
@pytest.mark.parametrize(
    ("trace", "found"),
    [
        ("made/two_ranks", [("narrow-access", 23, ["n"])]),
        ("made/attention_sm80", [("narrow-access", 35, ["width"]), ("narrow-access", 37, ["width"])]),
        ("made/attention_gfx942", [("layout-conversion-in-loop", 20, [])]),
        ("made/matmul_fused", [("older-mma", 29, ["M", "num_warps"])]),
        ("made/norm_after", []),
        ("public/2025-07_complex_kernels", [("no-tensor-cores", 67, ["sm75"])] * 3),
        ("public/2025-07_seven_variants", []),
    ],
)
def test_the_corpus(trace, found):
    rows = records("stats", CORPUS / "triton" / trace, "--table", "findings")
    assert [(row["rule"], row["line"], row["cause"]) for row in rows] == found
