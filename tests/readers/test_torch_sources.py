"""Which of the user's lines an op, a collective or a reason belongs to."""

import json

import pytest

from irlens_tui.analysis.program.compiles import compiles_in, recompiles
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.dialects import named
from irlens_tui.model.stack import Frame
from tests.helpers import DATA, cli, opened, records
from tests.readers.torch_samples import FRAME, graph, record

STAGES_OF_A_MISS = ("dynamo_output_graph", "after_post_grad_graph")
STAGES_OF_A_HIT = ("dynamo_output_graph", "inductor_post_grad_graph")
WRAPPER = "/venv/site-packages/torch/distributed/_functional_collectives.py"
TWO_REDUCTIONS = f"""class M(torch.nn.Module):
    def forward(self, x: "f32[4]"):
        # File: {WRAPPER}:179 in all_reduce, code: tensor = torch.ops._c10d_functional.all_reduce(
        all_reduce: "f32[4]" = torch.ops._c10d_functional.all_reduce.default(x, 'sum', '0')
        all_reduce_1: "f32[4]" = torch.ops._c10d_functional.all_reduce.default(all_reduce, 'max', '0')
        return (all_reduce_1,)
"""


def written(path, *parts):
    path.write_text("".join(parts))
    return path


@pytest.mark.parametrize(
    "tags", ["", "recompute: MUST_SAVE ", "ac_graph_id: 2 - PREFER_RECOMPUTE ", "Annotation: {'stage': 1} "]
)
def test_tags_before_the_file_hide_no_source_line(tags):
    lines = [
        "# File: m.py:10 in forward, code: y = x.sin()",
        "sin = x.sin()",
        f"# {tags}File: m.py:11 in block, code: z = y.cos()",
        "cos = sin.cos()",
        f"# {tags}No stacktrace found for following nodes",
        "neg = cos.neg()",
    ]
    assert named("fx").locations(lines) == {
        1: (Frame("m.py", 10, "forward", "y = x.sin()"),),
        3: (Frame("m.py", 11, "block", "z = y.cos()"),),
    }


def traceback(line, wrapped=True):
    own = f'  File "train.py", line {line}, in sync\n    code\n'
    return own + f'  File "{WRAPPER}", line 179, in all_reduce\n    code\n' if wrapped else own


def test_provenance_gives_the_users_line_behind_a_wrapped_collective(tmp_path):
    mappings = {"cppCodeToPost": {"reduce:1": ["all_reduce", "mul"], "reduce:2": ["all_reduce_1"]}}
    stacks = {"reduce:1": [traceback(11), traceback(10, wrapped=False)], "reduce:2": [traceback(13)]}
    log = written(
        tmp_path / "trace.log",
        record("inductor_post_grad_graph", TWO_REDUCTIONS),
        record("inductor_provenance_tracking_node_mappings", json.dumps(mappings)),
        record("inductor_provenance_tracking_kernel_stack_traces", json.dumps(stacks)),
    )
    rows = records("stats", log, "--table", "collectives")
    assert [(row["file"], row["line"]) for row in rows] == [("train.py", 11), ("train.py", 13)]


def test_without_provenance_the_wrappers_line_is_given_with_the_flag(tmp_path):
    log = written(tmp_path / "trace.log", record("inductor_post_grad_graph", TWO_REDUCTIONS))
    result = cli("stats", log, "--table", "collectives", "--json")
    assert [row["line"] for row in result.records] == [179, 179]
    assert "INDUCTOR_PROVENANCE=1" in result.err


def breaking(address, frame=0, **more):
    context = FRAME | {"frame_id": frame} | more
    reason = (
        "Graph break in user code at train.py:17\nGraph Break Reason: Skip calling a disabled function\n"
        f"  Explanation: Skip calling function `<function opaque at {address:#x}>`\n"
    )
    guard = f"{frame}/0: ___check_obj_id(fn.__code__, {address}), type=<class 'code'>"
    return record("dynamo_graph_break_reason", reason, context) + record("recompile_reasons", guard, context)


def test_an_address_makes_no_reason_another(tmp_path):
    old = written(tmp_path / "old.log", breaking(0x7F1BC3884CC0))
    new = written(tmp_path / "new.log", breaking(0x7FC591380CC0))
    assert "→" not in cli("stats", new, "--against", old, "--table", "compiles").out
    ranks = written(
        tmp_path / "ranks.log", breaking(0x7F1BC3884CC0, rank=0), breaking(0x7FC591380CC0, rank=1)
    )
    rows = records("stats", ranks, "--table", "findings")
    assert [row["id"] for row in rows] == ["rank_0/0_0", "rank_1/0_0"] * 2  # A break and a recompile.
    assert len({row["message"] for row in rows}) == 2


def test_a_piece_of_a_split_graph_removes_none_of_the_others_ops(tmp_path):
    log = written(
        tmp_path / "trace.log",
        record("dynamo_output_graph", graph("sin", "tanh")),
        record("aot_inference_graph", graph("sin")),
        record("aot_inference_graph", graph("tanh")),
    )
    result = cli("blame", log, "--find", "tanh", "--json")
    assert result.records == []
    assert "one piece of Dynamo's graph" in result.err


def test_a_source_line_ends_in_the_lines_that_name_its_kernel():
    rows = records(
        "blame", DATA / "torch" / "train_llama.log.gz", "--at", "0_0", "--source", "train_llama.py:16"
    )
    code = next(row for row in rows if row["name"] == "inductor_output_code")
    assert code["gained"]
    assert all("cpp_fused" in line or "extern_kernels" in line for line in code["gained"])


def test_a_compile_that_captured_no_graph_has_no_unknown_collectives(tmp_path):
    ended = (record("compilation_metrics", "", FRAME | {"rank": rank}) for rank in (0, 1))
    result = cli("stats", written(tmp_path / "trace.log", *ended), "--table", "ranks")
    assert "No difference between ranks 0-1" in result.out
    assert "unknown" not in result.err


def test_a_stage_is_paired_under_each_of_its_names(tmp_path):
    """torch 2.9 calls it `after_post_grad_graph` on a cache miss only."""
    cold = written(tmp_path / "cold.log", *(record(name, graph("sin")) for name in STAGES_OF_A_MISS))
    for op, status in (("sin", "same"), ("cos", "changed")):
        warm = written(tmp_path / f"{op}.log", *(record(name, graph(op)) for name in STAGES_OF_A_HIT))
        row = records("diff", cold, warm)[-1]
        assert (row["old"], row["new"]) == ("0_0/after_post_grad_graph", "0_0/inductor_post_grad_graph")
        assert row["status"] == status


def test_a_break_inside_a_library_is_one_finding_that_names_both_lines(tmp_path):
    place = "in user code at /venv/site-packages/torch/optim/optimizer.py:79\n"
    reason = "Graph Break Reason: Call to `torch._dynamo.graph_break()`\n"
    stack = 'User code traceback:\n  File "train.py", line 26, in step\n    opt.step()\n'
    repeat = f"Graph break (user stack suppressed due to duplicate graph break) {place}{reason}"
    log = written(
        tmp_path / "trace.log",
        record("dynamo_graph_break_reason", f"Graph break {place}{reason}{stack}"),
        record("dynamo_graph_break_reason", repeat, FRAME | {"frame_id": 1}),
    )
    (finding,) = records("stats", log, "--table", "findings")
    assert finding["message"].startswith(
        "The graph breaks at train.py:26, in library code at optimizer.py:79."
    )


def test_a_recompile_counts_even_if_its_reason_was_not_logged(tmp_path):
    compiles = (record("dynamo_output_graph", graph("sin"), FRAME | {"frame_compile_id": n}) for n in (0, 1))
    result = cli("stats", written(tmp_path / "trace.log", *compiles), "--table", "compiles")
    assert "2 compiles, 1 recompile" in result.out
    assert "TORCH_LOGS=recompiles" in result.err


def test_a_guard_on_the_dtype_is_one_cause_whatever_it_saw(tmp_path):
    guards = ("0/0: tensor 'x' dtype mismatch. expected Float, actual Double",)
    guards += ("0/1: tensor 'x' dtype mismatch. expected Double, actual Int",)
    logged = (
        record("recompile_reasons", guard, FRAME | {"frame_compile_id": n})
        for n, guard in enumerate(guards, 1)
    )
    run = opened(written(tmp_path / "trace.log", *logged))
    assert [len(cause.occurrences) for cause in recompiles(compiles_in(run, None, Unknowns.about(run)))] == [
        2
    ]
