"""The graph gives the same kind of answer in every language."""

import weakref

import pytest

from irlens_tui.diff.document import Document
from irlens_tui.ir.graph import Role
from irlens_tui.ir.types import Type
from irlens_tui.model.text import Text
from tests.diff.samples import NAMES, sample

MLIR = """\
#blocked = #ttg.blocked<{order = [1, 0]}>
module attributes {"ttg.num-warps" = 4 : i32, ttg.target = "cuda:90"} {
  tt.func public @k(%p: !tt.ptr<f16> {tt.divisibility = 16 : i32} loc("x_ptr"(#loc)), %n: i32) {
    %zero = arith.constant 0 : i32
    %ones = arith.constant dense<1> : tensor<8x4xi32, #blocked>
    %acc:2 = scf.for %i = %zero to %n step %n iter_args(%a = %ones, %b = %zero) -> (tensor<8x4xi32>, i32) {
      %less = arith.cmpi slt, %i, %b : i32
      %next = scf.if %less -> (i32) {
        scf.yield %i : i32
      } else {
        scf.yield %n : i32
      }
      scf.yield %a, %next : tensor<8x4xi32>, i32
    } {tt.num_stages = 3 : i32}
    %twice = tt.call @double(%acc#1) : (i32) -> i32
    tt.return
  }
  tt.func private @double(%x: i32) -> i32 {
    %y = arith.addi %x, %x : i32
    tt.return %y : i32
  }
}
"""
HLO = """\
HloModule m

fused (p: f32[4,8]) -> f32[4,8] {
  p = f32[4,8]{1,0} parameter(0)
  ROOT n = f32[4,8]{1,0} negate(p), metadata={op_name="jit(f)/layer_0/neg"}
}

ENTRY main (x: f32[4,8]) -> (f32[4,8], pred[]) {
  x = f32[4,8]{1,0:S(1)} parameter(0), metadata={op_name="inputs"}
  yes = pred[] constant(true)
  f = f32[4,8]{1,0} fusion(x), kind=kLoop, calls=fused, control-predecessors={yes}
  ROOT t = (f32[4,8]{1,0}, pred[]) tuple(f, yes)
}
"""
FX = """\
class GraphModule(torch.nn.Module):
    def forward(self, flag: "b8[]", x: "bf16[s0, 8][8, 1]cpu"):
        branch = self.branch
        cond = torch.ops.higher_order.cond(flag, branch, branch, (x,))
        # File: m.py:7 in forward, code: y = x.sum(1)
        y: "bf16[4]" = torch.ops.aten.sum.dim_IntList(x, [1], keepdim = False)
        return (cond, y)

    class branch(torch.nn.Module):
        def forward(self, a: "bf16[s0, 8]"):
            return (a,)
"""
LLVM = """\
define internal <4 x float> @f(<4 x float> %v, ptr %p) {
entry:
  %w = fadd fast <4 x float> %v, %v
  br label %last
last:
  %q = phi <4 x float> [ %w, %entry ]
  ret <4 x float> %q
}
define void @g(<4 x float> %u, ptr %r) {
  %c = call <4 x float> @f(<4 x float> %u, ptr %r)
  ret void
}
"""


def graph_of(text, dialect):
    return Document(Text(text, dialect)).graph


def values_of(graph):
    ops = [*graph.functions, *graph.ops]
    return {(v.name, v.result_index): v for op in ops for v in (*op.results, *op.arguments)}


def value(graph, name, result_index=0):
    return values_of(graph)[name, result_index]


def names(values):
    return [value.name for value in values]


def test_mlir_nests_ops_in_their_regions():
    graph = graph_of(MLIR, "mlir")
    (loop,) = graph.with_role(Role.LOOP)
    (branch,) = graph.with_role(Role.CONDITIONAL)
    assert [op.name for op in loop.children] == ["arith.cmpi", "scf.if", "scf.yield"]
    assert [op.enclosing(Role.LOOP) for op in branch.children] == [loop, loop]
    assert loop.enclosing(Role.FUNCTION).symbol == "k"
    assert [function.symbol for function in graph.functions] == ["k", "double"]


def test_mlir_tells_apart_the_results_of_one_name():
    graph = graph_of(MLIR, "mlir")
    assert value(graph, "%acc", 0).users == []
    assert [op.name for op in value(graph, "%acc", 1).users] == ["tt.call"]
    assert value(graph, "%acc", 1).type == Type("i32")


def test_mlir_values_flow_through_loops_branches_and_calls():
    graph = graph_of(MLIR, "mlir")
    assert names(value(graph, "%b").sources) == ["%zero", "%next"]
    assert names(value(graph, "%next").sources) == ["%i", "%n"]
    assert names(value(graph, "%acc", 1).sources) == ["%b"]
    assert value(graph, "%x").sources == [value(graph, "%acc", 1)]
    assert names(value(graph, "%twice").sources) == ["%y"]


def test_mlir_states_types_and_attributes():
    graph = graph_of(MLIR, "mlir")
    pointer, ones, less = (value(graph, name) for name in ("%p", "%ones", "%less"))
    assert pointer.type == Type("ptr", pointee="f16")
    assert pointer.attributes == {"tt.divisibility": "16"}
    assert pointer.source_name == "x_ptr"
    assert value(graph, "%n").type == Type("i32")
    assert ones.type == Type("i32", (8, 4), "#blocked", "tensor")
    assert graph.layout_of(ones.type).fields == {"order": [1, 0]}
    assert ones.owner.integer("value") == 1
    assert less.type == Type("i1")
    assert less.owner.attributes["predicate"] == "slt"
    assert graph.with_role(Role.LOOP)[0].integer("tt.num_stages") == 3


def test_a_type_that_the_text_does_not_state_is_unknown():
    graph = graph_of("func.func @f(%a: i8) {\n  %b = my.widen %a : i8\n}\n", "mlir")
    assert value(graph, "%b").type is None


def test_hlo_values_flow_through_a_fusion():
    graph = graph_of(HLO, "hlo")
    (fusion,) = graph.with_role(Role.FUSION)
    assert names(fusion.operands) == ["x"]
    assert fusion.callees[0].callers == [fusion]
    assert names(value(graph, "p").sources) == ["x"]
    assert names(value(graph, "f").sources) == ["n"]
    assert value(graph, "n").owner.scope == "jit(f)/layer_0/neg"
    assert value(graph, "x").source_name == "inputs"


def test_hlo_shapes_have_sizes_and_memory_spaces():
    graph = graph_of(HLO, "hlo")
    assert value(graph, "t").type.bytes() == 4 * 8 * 4 + 1
    assert value(graph, "x").type.memory_space == "1"


def test_fx_has_subgraphs_arguments_and_symbolic_sizes():
    graph = graph_of(FX, "fx")
    (total,) = graph.named("sum")
    assert names(graph.entry.arguments) == ["flag", "x"]
    assert value(graph, "x").type == Type("bf16", ("s0", 8), "[8, 1]")
    assert value(graph, "x").type.bytes() is None
    assert names(value(graph, "a").sources)[:1] == ["x"]
    assert total.attributes["1"] == "[1]"
    assert total.attributes["keepdim"] == "False"
    assert total.frames[-1].line == 7


def test_llvm_labels_and_callees_are_no_operands():
    graph = graph_of(LLVM, "llvm")
    assert names(value(graph, "%q").sources) == ["%w"]
    assert names(value(graph, "%c").owner.operands) == ["%u", "%r"]
    assert names(value(graph, "%c").sources) == ["%q"]
    assert names(value(graph, "%v").sources) == ["%u"]
    assert value(graph, "%w").type.bytes() == 16


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("share", [1, 0.6])
def test_a_real_text_gives_a_consistent_graph_even_if_it_is_cut(name, share):
    text = sample(name)
    graph = graph_of(text.content[: int(share * len(text.content))], text.dialect)
    for op in graph.ops:
        assert op.parent is None or op.parent.index < op.index
        assert all(op in operand.users for operand in op.operands)
        assert all(result.producer is op for result in op.results)
        assert all(callee.role is Role.FUNCTION for callee in op.callees)
        assert all(isinstance(key, str) for key in op.attributes)
        for result in op.results:
            types = [source.type for source in (result, *result.sources) if source.type]
            assert len({stated.bytes() for stated in types if not stated.parts}) <= 1


ONE_USE = Text("func.func @f(%x: i32) {\n  %y = test.op %x : i32\n  test.use %y : i32\n}\n", "mlir")


def test_a_graph_is_freed_with_its_document():
    document = Document(ONE_USE)
    assert document.graph.named("test.op")[0].results[0].users
    graph = weakref.ref(document.graph)
    del document
    assert graph() is None


def test_a_handle_stays_valid_after_its_document_is_gone():
    (op,) = Document(ONE_USE).graph.named("test.op")
    assert op.results[0].users[0].operands[0].owner is op
