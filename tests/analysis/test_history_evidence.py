"""A history links two ops only on evidence, and says so where it has none."""

import pytest

from irlens_tui.analysis.lineage.evidence import Evidence
from irlens_tui.analysis.lineage.step_map import CREATED, TRAIL_ENDS, StepMap
from irlens_tui.model.text import Text
from tests.helpers import DATA, DEMO, cli, records

SWIGLU = DATA / "torch" / "swiglu_blocks.log.gz"


def history_of(path, step, word, occurrence=0):
    lines = cli("show", path, "--at", step).out.split("\n")
    number = [n for n, line in enumerate(lines, 1) if word in line][occurrence]
    return records("blame", path, "--at", step, "--line", number)


def function(*body, name="f"):
    lines = "".join(f"  {line}\n" for line in body)
    return f"func.func @{name}(%x: f32, %y: f32) -> f32 {{\n{lines}}}\n"


def origin(old, new, word):
    step = StepMap(Text(old, "mlir"), Text(new, "mlir"))
    return step.before(next(n for n, each in enumerate(step.new.statements) if word in each.text))


@pytest.mark.parametrize(
    ("node", "dynamo_node"),
    [("neg", "silu"), ("div_1", "silu_1"), ("mm_1", "linear_1"), ("permute", "linear"), ("mul_2", "h_2")],
)
def test_a_traced_op_comes_from_the_dynamo_op_that_left_it(node, dynamo_node):
    first, second = history_of(SWIGLU, "aot_inference_graph", f" {node}:")
    assert first["id"] == "0_0/dynamo_output_graph"
    assert first["text"].startswith(f"{dynamo_node}:")
    assert second["evidence"] == "same recorded origin"


def test_a_fusion_is_followed_through_its_root():
    rows = history_of(DATA / "xla" / "gelu_fusions.tar.xz", "after_optimizations", "%multiply_tanh_fusion = ")
    assert " tanh(" in rows[0]["text"]
    assert "root of the fusion" in [row["evidence"] for row in rows]


@pytest.mark.parametrize(("occurrence", "name"), [(0, "%1"), (1, "%3")])
def test_each_of_two_equal_ops_is_followed_out_of_an_outlined_kernel(occurrence, name):
    first, second = history_of(DATA / "mlir" / "gpu_outlining_both.log", "symbol-dce", "rsqrt", occurrence)
    assert first["text"].startswith(f"{name} = math.rsqrt")
    assert second["change"] == "taken into launch_kernel"


def test_an_inlined_op_is_followed_into_the_last_dump_of_its_function(tmp_path):
    callee = function("%0 = math.tanh %x : f32", "return %0 : f32", name="g")
    calling = function("%0 = call @g(%x, %y) : (f32, f32) -> f32", "return %0 : f32")
    inlined = function("%0 = math.tanh %x : f32", "return %0 : f32")
    dumps = {"A": callee, "B": calling, "C": inlined}
    log = tmp_path / "passes.log"
    log.write_text(
        "".join(f"// -----// IR Dump After {name} //----- //\n{ir}\n" for name, ir in dumps.items())
    )
    rows = history_of(log, "C", "tanh")
    assert [row["change"] for row in rows] == [
        "present after this step, which could not be compared",
        "inlined from g",
    ]


def test_rewired_users_link_an_op_to_the_one_that_it_replaced():
    old = function("%0 = math.exp %x : f32", "%1 = arith.addf %0, %y : f32", "return %1 : f32")
    found = origin(old, old.replace("math.exp", "math.exp2"), "exp2")
    assert (found.op.name, found.change, found.evidence) == ("math.exp", "op changed", Evidence.USERS)


def test_ops_of_different_source_lines_are_never_linked():
    old = function('%0 = math.exp %x : f32 loc("m.py":3:1)', "return %0 : f32")
    assert origin(old, old.replace(":3:", ":4:"), "exp").change == TRAIL_ENDS
    assert origin(old, old.replace(":3:", ":4:").replace("exp", "sin"), "sin").op is None


def test_an_op_that_is_put_in_after_another_is_created():
    old = function("%0 = math.exp %x : f32", "return %0 : f32")
    new = function("%0 = math.exp %x : f32", "%1 = math.exp %0 : f32", "return %1 : f32")
    assert origin(old, new, "%1 =") == (None, CREATED, Evidence.ABSENT)


def test_an_op_is_not_called_created_while_an_old_one_of_its_kind_is_unaccounted_for():
    old = function("%0 = arith.addf %x, %x : f32", "%1 = arith.addf %x, %y : f32", "return %x : f32")
    new = function("%0 = arith.addf %y, %y : f32", "return %x : f32")
    assert origin(old, new, "addf").change == TRAIL_ENDS


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--line", "3"], "--at ID with --line N"),
        (["--at", "aot_inference_graph", "--line", "9999"], "has only"),
        (["--at", "aot_inference_graph", "--line", "18"], "holds no code"),
        (["--at", "0_0/kernels", "--line", "1"], "a step that has a text"),
    ],
)
def test_a_line_without_a_history_is_an_error(options, message):
    result = cli("blame", SWIGLU, *options)
    assert result.code == 2
    assert message in result.err


def test_a_source_line_gets_one_row_for_each_step_unless_its_lines_are_asked_for():
    command = ("blame", DEMO / "xla", "--source", "block_train.py:20")
    *rows, hint = cli(*command).out.splitlines()
    assert [row.partition(": ")[0] for row in rows] == [row["id"] for row in records(*command)]
    assert "--show-lines" in hint
    assert "  + " in cli(*command, "--show-lines").out
