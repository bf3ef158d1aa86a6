"""The folders of TORCH_COMPILE_DEBUG and VLLM_DEBUG_DUMP_PATH."""

import pytest

from irlens_tui.workspace.ids import find
from tests.helpers import DATA, cli, opened, records, text_at, unpack


@pytest.fixture
def debug(tmp_path):
    return unpack(DATA / "torch" / "torch_compile_debug.tar.xz", tmp_path)


@pytest.fixture
def dump(tmp_path):
    """Write one pass file, whose graph has the given ops."""

    def write(name, *ops, folder="rank_0_dp_0"):
        body = "".join(f"        {op} = torch.ops.aten.{op}.default(x)\n" for op in ops)
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / f"__compiled_fn_1.post_grad.{name}.py").write_text(
            f"import torch\nclass M(torch.nn.Module):\n    def forward(self, x):\n{body}        return x\n"
        )

    return write


def steps(path):
    return [row for row in records("ls", "--changes", path) if row.get("name") != "before" and "base" in row]


def test_a_debug_folder_has_its_stages_kernels_and_trace(debug):
    rows = [row for row in steps(debug) if "model__0_forward" in row["id"]]
    assert [(row["name"], row["status"]) for row in rows] == [
        ("fx_graph_readable", "unknown"),
        ("fx_graph_transformed", "changed"),
        ("ir_pre_fusion", "unknown"),
        ("ir_post_fusion", "changed"),
        ("output_code", "lowered"),
    ]
    workspace = opened(debug)
    assert not workspace.facts.problems and find(workspace, "0_0/forward")
    assert text_at(workspace, rows[-1]["id"]).links().method == "provenance mappings"
    assert 'extern "C"' in text_at(workspace, "forward_1.0/kernels/cpp_fused_mul_silu_split_1").content


def test_two_debug_runs_pair_whatever_their_names(debug, tmp_path_factory):
    (old,) = debug.glob("*/run_*")
    (new,) = unpack(DATA / "torch" / "torch_compile_debug.tar.xz", tmp_path_factory.mktemp("new")).glob(
        "*/run_*"
    )
    assert {row["status"] for row in records("diff", old, new.rename(new.with_name("run_1-pid_2")))} == {
        "same"
    }


def test_a_cut_graph_file_is_never_a_deletion(debug):
    (path,) = debug.rglob("*forward*/fx_graph_transformed.py")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:8]))
    assert cli("diff", path.parent, "--at", "fx_graph_transformed").code == 2


def test_the_dump_is_chained_by_content_not_by_file_number(tmp_path):
    workspace = opened(unpack(DATA / "torch" / "vllm_debug_dump.tar.xz", tmp_path))
    chains = [entry for entry in workspace.tree.walk() if entry.node.family == "chain"]
    assert [len(chain.children) for chain in chains] == [10, 9] * 3
    files = find(workspace, "chain_3/1.SequenceParallelismPass").node.details()
    assert files["before"].endswith("SequenceParallelismPass.before.1.py")
    assert not workspace.facts.problems


def test_pass_numbers_sort_as_numbers(dump, tmp_path):
    for number, before, after in ((10, "b", "c"), (9, "a", "b")):
        dump(f"{number}.P.before.0", before)
        dump(f"{number}.P.after.0", after)
    assert [row["id"].split("/", 2)[2] for row in steps(tmp_path)] == ["chain_1/9.P", "chain_1/10.P"]


def test_drifted_numbers_are_paired_by_likeness_and_say_so(dump, tmp_path):
    for number, ops in enumerate(("abc", "abcd", "uvwz")):
        dump(f"0.P.before.{number}", *ops)
    for number, ops in enumerate(("ab", "uvw")):
        dump(f"0.P.after.{number}", *ops)
    rows = steps(tmp_path)
    assert [(row["added"], row["removed"]) for row in rows] == [(0, 1), (0, 2), (0, 1)]
    assert [bool(row["note"]) for row in rows] == [False, True, True]


def test_a_pass_that_wrote_no_output_is_unknown(dump, tmp_path):
    dump("0.P.before.0", *"abc")
    dump("0.P.after.0", *"ab")
    dump("0.P.before.1", *"uvw")
    assert [row["status"] for row in steps(tmp_path)] == ["changed", "unknown"]
    assert "failed" in steps(tmp_path)[1]["note"]


def test_old_rank_folders_and_replicas_stand_apart(dump, tmp_path):
    for folder in ("rank_1", "rank_0_dp_0", "rank_0_dp_1"):
        dump("0.P.before.0", "a", folder=folder)
    assert [row["id"].partition("/chain")[0] for row in steps(tmp_path)] == [
        "rank_0/__compiled_fn_1",
        "rank_0/dp_1/__compiled_fn_1",
        "rank_1/__compiled_fn_1",
    ]
