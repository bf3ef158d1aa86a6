"""Every file of the torch corpus against its expected.json."""

import os
import re
from collections import Counter

import pytest

from irlens_tui.readers.torch import names
from irlens_tui.workspace.ids import find
from tests.helpers import CORPUS, expected, needs_corpus, opened, read_bytes, unpack

pytestmark = needs_corpus
FOLDER = CORPUS / "torch"
EXPECTED = expected("torch")
LOGS = [name for name, facts in EXPECTED.items() if "compiles" in facts]


class Log:
    """A log's entries by the line of their record."""

    def __init__(self, name):
        self.workspace = opened(FOLDER / name)
        data = read_bytes(FOLDER / name)
        data = data.replace(b"\r\n", b"\n") if EXPECTED[name]["crlf"] else data
        lines = {m.start(): number for number, m in enumerate(re.finditer(rb"(?m)^", data), 1)}
        self.entries = list(self.workspace.tree.walk())
        self.at = {lines[e.node.key[1]]: e for e in self.entries if e.node.kind in ("step", "artifact")}

    def stage(self, place):
        name, line = place.split("@")
        assert self.at[int(line)].node.name == name
        return self.at[int(line)]

    def base(self, entry):
        return self.workspace.tree.get(entry.node.input.base)


def compile_of(entry):
    return next((above for above in entry.lineage() if above.node.family.startswith("frame")), None)


def check_status(status, truth):
    nodes = truth.get("nodes", {})
    if nodes.keys() & {"added", "removed", "args_changed", "type_changed"}:
        assert status == "changed"
    elif not truth["changed"]:
        assert status == "same"
    elif truth["no_liveness"] == [0, 0] or ("renamed" in nodes and truth["no_renames"] == [0, 0]):
        assert status == "cosmetic"
    else:
        assert status == "changed"  # A node moved, or Inductor's passes did something.


def check_compile(log, compile_id, facts):
    wanted = compile_id.partition("_")[0]
    for place in facts.get("stages", ()):
        entry = log.stage(place)
        assert entry.node.kind == "step"
        assert (compile_of(entry).node.name if compile_of(entry) else "none") == wanted
    for code in facts.get("output_code", ()):
        entry = log.at[code["line"]]
        half = (code["aot_id"] or "").partition("_")[2]
        assert (entry.parent.node.name == half) == (half in ("forward", "backward"))
        kernels = [
            e
            for e in entry.parent.known_descendants()
            if e.node.kind == "kernel" and e.node.key[0] == entry.node.key
        ]
        assert [kernel.node.name for kernel in kernels] == code["kernels"]
        assert all(kernel.node.text().content.strip() for kernel in kernels)
    if wanted == "none":
        return
    node = [e.node for e in log.entries if e.node.name == wanted][
        -1
    ]  # Of a repeated id, the last is described.
    details = node.details()
    assert len(details.get("why it recompiled", ())) >= len(facts.get("recompile_reasons", ()))
    assert len(details.get("graph breaks", ())) >= len(facts.get("graph_breaks", ()))
    if stack := facts.get("stack"):
        frames = node.stacks()[0].frames
        assert [frames[-1].file, frames[-1].line, frames[-1].function] == stack["innermost"]
    if metrics := facts.get("metrics"):
        assert metrics["co_name"] in node.label
        assert ("failed" in node.marks) == ("fail_type" in metrics)
    times = {
        kernel.name: kernel.compile_us
        for kernel in log.workspace.facts.kernels.values()
        if kernel.inside == node.key
    }
    assert times.items() >= dict(facts.get("triton_compile_time_us", ())).items()


@pytest.mark.parametrize("name", LOGS)
def test_log(name):
    log = Log(name)
    truth = EXPECTED[name]
    ids = {e.node.name for e in log.entries if e is compile_of(e)}
    assert ids == {compile_id.partition("_")[0] for compile_id in truth["compile_ids"]}
    for compile_id, facts in truth["compiles"].items():
        check_compile(log, compile_id, facts)

    texts = {line: entry.node.text() for line, entry in log.at.items()}
    damaged = [line for line, text in texts.items() if text.incomplete or text.warnings]
    assert sorted(damaged) == [line for line in truth["md5_mismatch_lines"] if line in texts]
    kinds = Counter(truth["kinds"])
    unlisted = sum(kinds[kind] for kind in ("str", "chromium_event", *names.BULK_KINDS))
    assert sum(entry.node.name != names.BULK for entry in log.at.values()) == truth["records"] - unlisted

    for pair in truth.get("stage_pairs", ()):
        old = log.stage(pair["from"])
        new = log.stage(pair["to"])
        assert log.base(new) is old
        status = log.workspace.pair(new).compare().status
        assert (status == "same") == (not pair["changed"])
        if status == "cosmetic":
            respelled = new.node.text().content.count('"Sym(2 * s')  # It was `Sym(2*s27)`.
            assert pair["no_renames"] == [respelled, respelled]
        elif status == "changed":
            assert pair["no_liveness"] != [0, 0]

    for subgraph in truth.get("vllm_subgraphs", ()):
        own = log.at[subgraph["line"]].parent
        (low, high) = subgraph["range"]
        assert own.parent.node.name == subgraph["submod"]
        assert own.node.name == (f"size {low}" if low == high else f"range {low}-{high}")
        assert ("reused" not in own.node.marks) == subgraph["compiled"]
    for step in truth.get("vllm_passes", ()):
        entry = log.at[step["line"]]
        assert entry.id.endswith("/" + step["pass"]) and step.get("submod", "") in entry.id
        if "previous_line" in step:
            assert log.base(entry) is log.at[step["previous_line"]]
            assert ("Inductor +" in entry.label) == step.get("includes_inductor_passes", False)
            check_status(log.workspace.pair(entry).compare().status, step)


@pytest.mark.parametrize(
    ("folder", "ranks"),
    [
        ("multi_rank_logs", [1]),
        ("multi_rank_runtime", [0, 5]),
        ("multi_rank_schedule", [0, 1, 2]),
        ("multi_rank_messy_input", [0, 1]),
    ],
)
def test_ranks_go_by_file_name(folder, ranks):
    workspace = opened(FOLDER / "public" / folder)
    assert [entry.id for entry in workspace.tree.root.children] == [f"rank_{rank}" for rank in ranks]
    assert not find(workspace, f"rank_{ranks[-1]}/0_0/dynamo_output_graph").node.text().warnings
    assert not workspace.facts.damaged


def test_vllm_dump_chains(tmp_path):
    name = "made/vllm_debug_dump.tar.xz"
    workspace = opened(unpack(FOLDER / name, tmp_path))
    chains = [entry for entry in workspace.tree.walk() if entry.node.family == "chain"]
    for chain, truth in zip(chains, EXPECTED[name]["chains"], strict=True):
        for entry, step in zip(chain.children[1:], truth["passes"], strict=True):
            files = {side: os.path.basename(path) for side, path in entry.node.details().items()}
            assert files == {"before": step["before"], "after": step["after"]}
            check_status(workspace.pair(entry).compare().status, step)


def test_compile_debug_graphs(tmp_path):
    name = "made/torch_compile_debug.tar.xz"
    workspace = opened(unpack(FOLDER / name, tmp_path))
    for graph, truth in EXPECTED[name]["graphs"].items():
        transformed, fused = (
            workspace.pair(find(workspace, f"{graph}/{step}")).compare()
            for step in ("fx_graph_transformed", "ir_post_fusion")
        )
        check_status(transformed.status, truth["readable_to_transformed"])
        assert [fused.counts.added, fused.counts.removed] == truth["pre_to_post_fusion_raw"]
