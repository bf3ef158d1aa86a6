"""For each kind of name and marker: is a difference in it noise, or a change?"""

import base64
import re

import pytest

from tests.diff.samples import compare
from tests.helpers import DATA, read_bytes


def status(old, dialect, *edits):
    """Return the verdict after replacing each odd argument by the next, all at once."""
    table = dict(zip(edits[::2], edits[1::2], strict=True))
    assert all(text in old for text in table)
    new = re.sub("|".join(map(re.escape, table)), lambda match: table[match[0]], old)
    return compare(old, new, dialect).status


def dynamo(first, second):
    return (
        "class GraphModule(torch.nn.Module):\n"
        f'    def forward(self, {first}: "f32[4][1]cpu", {second}: "f32[4][1]cpu"):\n'
        f'        sub: "f32[4][1]cpu" = {first} - {second}\n'
        "        return (sub,)\n"
    )


@pytest.mark.parametrize(
    "old,new,expected",
    [
        (("L_a_", "L_b_"), ("L_b_", "L_a_"), "changed"),
        (("L_a_", "L_b_"), ("L_b_", "L_c_"), "changed"),
        (("L_a_", "L_b_"), ("L_hidden_", "L_b_"), "cosmetic"),
        (("L_a_", "L_xs_0_"), ("L_a_", "L_xs_1_"), "changed"),
        (("L_a_", "G_scale_"), ("L_a_", "G_shift_"), "changed"),
        (("L_a_", "L_self_modules_q_parameters_w_"), ("L_a_", "L_self_modules_k_parameters_w_"), "changed"),
        (("L_a_", "L_net_parameters_w_"), ("L_a_", "L_model_parameters_w_"), "cosmetic"),
        (("arg0_1", "arg1_1"), ("arg1_1", "arg0_1"), "cosmetic"),
    ],
)
def test_dynamo_inputs(old, new, expected):
    assert compare(dynamo(*old), dynamo(*new), "fx").status == expected


def test_inputs_that_trade_places_mark_the_op_that_reads_them():
    assert compare(dynamo("L_a_", "L_b_"), dynamo("L_b_", "L_a_"), "fx").diff.added_lines == [3]


def test_an_input_that_is_taken_as_renamed_is_named():
    (warning,) = compare(dynamo("L_a_", "L_b_"), dynamo("L_a_", "L_c_"), "fx").warnings
    assert "L_b_ → L_c_" in warning


DYNAMIC = """class G(torch.nn.Module):
    def forward(self, a: "Sym(s77)", b: "Sym(s27)", x: "u8[2, s77, s27][s27*s77, s27, 1]cpu"):
        view: "u8[2*s27*s77 + s27][1]cpu" = torch.ops.aten.f.default(x, 's27')
        return (view,)
"""


@pytest.mark.parametrize(
    "edits,expected",
    [
        (
            (
                "'s27'",
                "'s27'",
                "2*s27*s77 + s27",
                "s9 + 2*s1*s9",
                "s27*s77",
                "s1*s9",
                "s77",
                "s1",
                "s27",
                "s9",
            ),
            "cosmetic",
        ),
        (("[2, s77, s27]", "[2, s27, s77]"), "changed"),
        (("s27, 1]", "s77, 1]"), "changed"),
        (("+ s27", "+ s77"), "changed"),
        (("2*s27*s77 + s27", "s27*s77 + 2*s27"), "changed"),
        (("u8", "u16"), "changed"),
        (("'s27'", "'s28'"), "changed"),
    ],
)
def test_size_symbols(edits, expected):
    assert status(DYNAMIC, "fx", *edits) == expected


@pytest.mark.parametrize(
    "size,expected",
    [("{} * {}", "cosmetic"), ("{} + {}", "cosmetic"), ("8//{}*{}", "changed"), ("8 - {} + {}", "changed")],
)
def test_sizes_may_trade_places_only_where_the_result_is_equal(size, expected):
    old, new = (DYNAMIC.replace("2*s27*s77 + s27", size.format(*p)) for p in (("s27", "s77"), ("s77", "s27")))
    assert compare(old, new, "fx").status == expected


@pytest.mark.parametrize(
    "old,new,expected",
    [
        # As torch prints one value before and after the post-grad passes.
        ("2*s83 - 1", "-1 + 2 * s83", "cosmetic"),
        ("1 - 2*s83", "1 + -2 * s83", "cosmetic"),
        ("-s50 + s83", "s83 - s50", "cosmetic"),
        ("s50*(((s83 + 1)//2))", "s50 * FloorDiv(1 + s83, 2)", "cosmetic"),
        ("(Mod(s83, 4)) + 2", "2 + Mod(s83, 4)", "cosmetic"),
        ("s83 - s50", "s50 - s83", "changed"),
        ("s83 - (s50 + 1)", "s83 - s50 + 1", "changed"),
        ("s50*((s83//2))", "s50*s83//2", "changed"),
        ("(-s83)//2", "-(s83//2)", "changed"),
        ("Mod(s83, s50)", "Mod(s50, s83)", "changed"),
        ("s83**2", "2**s83", "changed"),
        ("s83 >= 2", "s83 <= 2", "changed"),
        ("0.5*s83", "0.25*s83", "changed"),
    ],
)
def test_a_size_is_the_same_however_it_is_printed(old, new, expected):
    graph = 'def forward(self, a: "Sym(s50)", b: "Sym(s83)"):\n    n: "Sym({})" = f(a, b)\n    return n\n'
    assert compare(graph.format(old), graph.format(new), "fx").status == expected


@pytest.mark.parametrize("numel", ["xnumel", "rnumel", "r0_numel"])
def test_a_kernels_counter_is_noise_in_the_name_of_its_size_too(numel):
    call = (
        "from torch._inductor.async_compile import AsyncCompile\n"
        "def call(s0):\n"
        "    ps0 = 2*s0\n"
        f"    triton_red_fused_sum_2_{numel} = 4*s0\n"
        f"    triton_red_fused_sum_2.run(ps0, triton_red_fused_sum_2_{numel})\n"
    )
    assert status(call, "python", "sum_2", "sum_3", "ps0", "ps1") == "cosmetic"
    assert status(call, "python", f"sum_2_{numel})", f"sum_3_{numel})") == "changed"


def test_indentation_counts_even_in_a_graph():
    assert status(dynamo("a", "b"), "fx", "        return", "    return") == "changed"


INDUCTOR = """from torch._inductor.async_compile import AsyncCompile
cpp_fused_relu_0 = async_compile.cpp_pybinding(['float*'], r'''
extern "C" void kernel(float* in_ptr0) {
    auto tmp0 = in_ptr0[0];
    auto tmp1 = 2;
    in_ptr0[0] = tmp0 - tmp1;
}
''')
cpp_fused_relu_1 = async_compile.cpp_pybinding(['float*'], '')
def call(args):
    arg0_1, arg1_1 = args
    buf0 = empty(4)
    buf1 = empty(4)
    mm(arg0_1, buf0, out=buf1)
    cpp_fused_relu_0(buf1)
"""


@pytest.mark.parametrize(
    "edits,expected",
    [
        (("buf0", "buf1", "buf1", "buf7", "tmp0", "tmp5"), "cosmetic"),
        (("relu_0", "relu_4", "relu_1", "relu_0"), "cosmetic"),
        (("relu_0(", "relu_1("), "changed"),
        (("relu_0", "tanh_0"), "changed"),
        (("buf0, out=buf1", "buf1, out=buf0"), "changed"),
        (("tmp0 - tmp1", "tmp1 - tmp0"), "changed"),
        (("mm(arg0_1", "mm(arg1_1"), "changed"),
    ],
)
def test_inductors_code(edits, expected):
    assert status(INDUCTOR, "python", *edits) == expected


def test_each_block_of_a_kernel_has_its_own_locals():
    kernel = (
        '#include "cpp_prefix.h"\nextern "C" void kernel() {\n{\nauto tmp0 = a;\n}\n{\nauto tmp0 = b;\n}\n}\n'
    )
    assert status(kernel, "cpp", "tmp0 = b", "tmp1 = b") == "cosmetic"


def test_python_that_a_person_wrote_keeps_its_names():
    assert status(INDUCTOR.partition("\n")[2], "python", "buf0", "buf9") == "changed"


NVFUSER = "__global__ void nvfuser_pointwise_f0_c1_r0_g0(float* T0, float* T1) {\n  T1[0] = T0[0];\n}\n"
RAW_STRING = 'auto k = R"PY(\n  x = y // 64\n\n)PY";  // note\n'


@pytest.mark.parametrize(
    "dialect,text,edits,expected",
    [
        ("cpp", NVFUSER, ("f0_c1_r0_g0", "f3_c2_r1_g4", "T1", "T8"), "cosmetic"),
        ("cpp", NVFUSER, ("pointwise", "reduction"), "changed"),
        ("cpp", NVFUSER, ("T1[0] = T0", "T0[0] = T1"), "changed"),
        ("ptx", ".entry nvfuser_3(.param .u64 nvfuser_3_param_0)\n{\n}\n", ("r_3", "r_4"), "cosmetic"),
        ("ptx", ".entry kernel_3()\n{\n}\n", ("_3", "_4"), "changed"),
        ("mlir", "tt.func public @triton_poi_fused_add_3() {\n}\n", ("_3", "_4"), "cosmetic"),
        ("llvm", "define ptr @wrapped_tanh() {\n}\n", ("tanh", "tanh.2"), "cosmetic"),
        ("cpp", RAW_STRING, ("64", "32"), "changed"),
        ("cpp", RAW_STRING, ("  x", "x"), "changed"),
        ("cpp", RAW_STRING, ("\n\n", "\n"), "changed"),
        ("cpp", RAW_STRING, ("note", "remark"), "cosmetic"),
        ("cpp", "f(1'000, \"'//a\");\n", ("//a", "//b"), "changed"),
        ("python", "s = 'a\\\n#b'\n", ("#b", "#c"), "changed"),
        ("python", 's = """a\\"""\n#b"""\n', ("#b", "#c"), "changed"),
    ],
)
def test_kernel_names_and_strings(dialect, text, edits, expected):
    assert status(text, dialect, *edits) == expected


LLVM = """source_filename = "a.c"
@text = constant [9 x i8] c"internal "
@.str = private constant i8 0
define void @f() #0 {
  br label %1
1:
  %2 = phi i32 [ 0, %0 ], [ 1, %1 ]
  br label %1
}
attributes #0 = { nounwind }
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"xla_dylib_index", i64 1}
"""
_WITH_DEBUG = (
    *("  br label %1\n}", "  br label %1, !dbg !2, !llvm.loop !3\n}", "!{!0}", "!{!1, !0}", "attributes"),
    '!1 = !{i32 7, !"Dwarf Version", i32 5}\n!2 = !DILocation(line: 1)\n!3 = distinct !{!3, !2}\n'
    "declare void @llvm.dbg.value(metadata) #1\nattributes #1 = { readnone }\nattributes",
)


@pytest.mark.parametrize(
    "edits,expected",
    [
        (("@text", "@other"), "changed"),
        (("@.str", "@.str.1"), "cosmetic"),
        (("a.c", "b.c"), "cosmetic"),
        (("#0 {", "#0 {\nentry:", "%0", "%entry"), "cosmetic"),
        (("i64 1", "i64 2"), "cosmetic"),
        (("i32 1,", "i32 2,"), "changed"),
        (("nounwind", "cold"), "changed"),
        (_WITH_DEBUG, "cosmetic"),
        ((*_WITH_DEBUG[:-1], '!4 = !{!"unroll"}\n' + _WITH_DEBUG[-1].replace("!2}", "!2, !4}")), "changed"),
    ],
)
def test_llvm(edits, expected):
    assert status(LLVM, "llvm", *edits) == expected


_PRIVATE = 'sym_name = "helper", sym_visibility = "private"'
_BODY = '  ^bb0(%a: f32):\n    "func.return"(%a) : (f32) -> ()\n'
_CALLER = (
    '  "func.func"() <{sym_name = "main"}> ({\n'
    '    "func.call"() <{callee = @helper}> : () -> ()\n  }) : () -> ()\n'
)


@pytest.mark.parametrize(
    "function,expected",
    [
        (f'  "func.func"() <{{{_PRIVATE}}}> ({{\n{_BODY}  }}) : () -> ()\n', "cosmetic"),
        (f'  "func.func"() ({{\n{_BODY}  }}) {{{_PRIVATE}}} : () -> ()\n', "cosmetic"),
        (f'  "func.func"() ({{\n{_BODY}  }}) {{sym_name = "helper"}} : () -> ()\n', "changed"),
        (f'  "func.func"() <{{{_PRIVATE}}}> ({{\n  }}) : () -> ()\n', "changed"),
        (f'  "memref.global"() <{{{_PRIVATE}}}> : () -> ()\n', "cosmetic"),
        ('  memref.global "private" constant @helper : memref<f32> = dense<1.0>\n', "cosmetic"),
        ("  memref.global constant @helper : memref<f32> = dense<1.0>\n", "changed"),
        ("  llvm.func internal @helper() {\n  }\n", "cosmetic"),
    ],
)
def test_only_a_private_mlir_symbol_with_a_definition_may_be_renamed(function, expected):
    module = f'"builtin.module"() ({{\n{function}{_CALLER}}}) : () -> ()\n'
    assert status(module, "mlir", "helper", "square") == expected
    assert status(module, "mlir", "= @helper", "= @other") == "changed"


def test_an_operand_of_an_op_with_a_region_is_no_argument():
    text = "func.func @f(%a: i64, %b: i64) {\n  acc.parallel num_gangs(%a: i64) {\n  }\n}\n"
    assert status(text, "mlir", "gangs(%a", "gangs(%b") == "changed"


@pytest.mark.parametrize(
    "inline,expected",
    [
        ('#hal.target<"cpu">', "cosmetic"),
        ('<"cpu">', "cosmetic"),
        ('<"gpu">', "changed"),
        ('#hal.device<"cpu">', "changed"),
    ],
)
def test_an_alias_printed_inline(inline, expected):
    text = '#t = #hal.target<"cpu">\nmodule {\n  hal.variant target(#t)\n}\n'
    assert status(text, "mlir", '#t = #hal.target<"cpu">\n', "", "(#t)", f"({inline})") == expected


def pallas(name):
    return read_bytes(DATA / "ir" / f"pallas_{name}.hlo.gz").decode()


def test_a_pallas_body_for_a_gpu_is_read_from_its_escaped_string():
    def as_string(name):
        text = pallas(name)
        code = base64.b64decode(re.search(r'"body": "(.*?)"', text)[1])
        spelled = {byte: chr(byte) for byte in range(32, 127)} | {ord('"'): "\\22", ord("\\"): "\\\\"}
        escaped = "".join(spelled.get(byte, f"\\{byte:02X}") for byte in code)
        return f'%0 = stablehlo.custom_call @triton() {{ir = "{escaped}"}} : () -> tensor<f32>\n'

    old = as_string("base")
    assert compare(old, as_string("shifted"), "mlir").status == "cosmetic"
    edited = compare(old, old.replace("mulf", "addf"), "mlir")
    assert (edited.status, "a kernel's bytecode" in edited.warnings[0]) == ("changed", True)


def test_the_source_lines_in_a_pallas_body_are_noise():
    assert compare(pallas("base"), pallas("shifted"), "hlo").status == "cosmetic"


@pytest.mark.parametrize("edit", [lambda code: code.replace(b"mulf", b"addf"), lambda code: code[:-9]])
def test_any_other_difference_in_a_pallas_body_is_a_change(edit):
    old = pallas("base")
    body = re.search(r'"body": "(.*?)"', old)[1]
    comparison = compare(
        old, old.replace(body, base64.b64encode(edit(base64.b64decode(body))).decode()), "hlo"
    )
    assert comparison.status == "changed"
    assert "the only difference is in a kernel's bytecode" in comparison.warnings[0]


PRETTY_LOCATIONS = """#loc2 = t.mlir:5:14
module {
  func.func @f(%arg0: i32 t.mlir:5:14, %arg1: tensor<8xf32> t.mlir:5:23) -> i32 {
    %c1 = arith.constant 1 : i32 [unknown]
    %0 = arith.addi %arg0, %c1 : i32 #loc7
 at #loc8
    %1 = arith.muli %0, %arg0 : i32 "name"(/home/user/a b.py:3:4)
    %2 = arith.subi %1, %arg0 : i32 <"meta">[a.py:1:2, b.py:3:4]
    %3 = arith.subi %2, %arg0 : i32 "f"(a.py:1:2)
 at "g"(b.py:3:4) at c.py:5:6 to :9
    %4 = stablehlo.slice %arg1 [0:8:2] : (tensor<8xf32>) -> tensor<4xf32> t.mlir:9:3
    cf.assert %c1, "see m.py:7:7" t.mlir:10:3
    return %3 : i32 t.mlir:18:3
  } t.mlir:5:1
} t.mlir:0:0
#loc7 = t.mlir:2:8
#loc8 = "only a name"
"""
"""As iree-opt prints them with --mlir-pretty-debuginfo, with and without aliases."""


@pytest.mark.parametrize(
    "edits,expected",
    [
        (("t.mlir:", "u.mlir:1", "b.py:3", "b.py:9", "to :9", "to 6:1", "#loc7", "#loc9"), "cosmetic"),
        (("[unknown]", "t.mlir:6:9", '"name"', '"other"', "only a name", "x", "\n at #loc8", ""), "cosmetic"),
        (("arith.muli", "arith.addi"), "changed"),
        (("[0:8:2]", "[1:8:2]"), "changed"),
        (("m.py:7:7", "m.py:8:7"), "changed"),
    ],
)
def test_pretty_locations(edits, expected):
    assert status(PRETTY_LOCATIONS, "mlir", *edits) == expected


CHECKPOINTED = """\
class inner_f(torch.nn.Module):
    def forward(self, x: "f32[4]"):
        # ac_graph_id: 2 - MUST_RECOMPUTE File: m.py:6 in block, code: y = x.tanh().sin()
        tanh: "f32[4]" = torch.ops.aten.tanh.default(x);  x = None
        sin: "f32[4]" = torch.ops.aten.sin.default(tanh);  tanh = None

        # ac_graph_id: 3 - MUST_SAVE File: m.py:7 in block, code: z = y.cos()
        cos: "f32[4]" = torch.ops.aten.cos.default(sin);  sin = None

        # Annotation: {'stream': 1} No stacktrace found for following nodes
        neg: "f32[4]" = torch.ops.aten.neg.default(cos);  cos = None
        return (neg,)
"""


@pytest.mark.parametrize(
    "edits,expected",
    [
        (("MUST_SAVE", "MUST_RECOMPUTE"), "changed"),
        ((" ac_graph_id: 3 - MUST_SAVE", ""), "changed"),
        (("id: 3", "id: 2"), "changed"),
        (("'stream': 1", "'stream': 2"), "changed"),
        (("id: 2", "id: 7", "id: 3", "id: 8"), "cosmetic"),
        (("m.py:6", "n.py:9"), "cosmetic"),
        (
            ('        sin: "', '        # ac_graph_id: 2 - MUST_RECOMPUTE File: m.py:8\n        sin: "'),
            "cosmetic",
        ),
    ],
)
def test_fx_tags_that_the_compiler_acts_on_are_compared(edits, expected):
    assert status(CHECKPOINTED, "fx", *edits) == expected


PRINTED_MLIR = """\
func.func @double(%x: tensor<8xf32>, %out: tensor<8xf32>) -> tensor<8xf32> {
  %0 = linalg.generic {maps = [#a], types = ["parallel"]} ins(%x : tensor<8xf32>) outs(%out : tensor<8xf32>) {
  ^bb0(%a: f32, %b: f32):
    %s = "arith.addf"(%a, %a) <{fastmath = 1}> : (f32, f32) -> f32
    linalg.yield %s : f32
  } -> tensor<8xf32>
  return %0 : tensor<8xf32>
}
"""


@pytest.mark.parametrize(
    "edits",
    [
        ("{maps", "{\n    maps", "], types", "],\n    types", "} ins", "}\n    ins"),
        ("], types", "],\n    types", '"]}', '"]\n  }', " outs", "\n    outs"),
        (", %out:", ",  // the result\n    %out:", ") -> tensor<8xf32> {", ")\n    -> tensor<8xf32> {"),
        ("(%a, %a)", "(\n%a,\n%a\n)", "}> :", "}>\n      :"),
    ],
)
def test_mlir_that_is_wrapped_by_hand_is_whole_and_the_same(edits):
    assert status(PRINTED_MLIR, "mlir", *edits) == "cosmetic"
    assert status(PRINTED_MLIR, "mlir", *edits, "addf", "mulf") == "changed"
    assert status(PRINTED_MLIR, "mlir", *edits, "parallel", "reduction") == "changed"


def test_a_brace_after_the_last_op_closes_its_function():
    assert status(PRINTED_MLIR, "mlir", "tensor<8xf32>\n}", "tensor<8xf32> }") == "changed"


def layers(inputs):
    body = ["h0 = torch.ops.aten.relu.default(x)"]
    for layer in range(4):
        body.append(f"m{layer} = torch.ops.aten.mm.default(h{layer}, w{layer})")
        body.append(f"h{layer + 1} = torch.ops.aten.relu.default(m{layer})")
    signature = ", ".join(f'{name}: "f32[4, 4]"' for name in inputs)
    return f"def forward(self, {signature}):\n" + "".join(f"    {line}\n" for line in [*body, "return (h4,)"])


def test_reordered_inputs_are_no_change_to_the_ops_that_read_them():
    diff = compare(layers(["x", "w0", "w1", "w2", "w3"]), layers(["w3", "w2", "w1", "w0", "x"]), "fx").diff
    assert diff.status == "changed"
    assert diff.added_lines == []


BACKWARD = """\
from torch._inductor.async_compile import AsyncCompile
def kernel(x):
    return add(x)
def call(args):
    add, mul_1, tangents_1 = args
    buf0 = kernel(add, mul_1, name="add")
    return (buf0, tangents_1)
"""


@pytest.mark.parametrize(
    "edits,expected",
    [
        (("add, mul_1", "add_1, primals_2"), "cosmetic"),
        (("(add, mul_1", "(mul_1, add"), "changed"),
        (("add, mul_1", "sub, mul_1", "add(x)", "sub(x)"), "changed"),
        (("add, mul_1", "sub, mul_1", '"add"', '"sub"'), "changed"),
    ],
)
def test_a_backward_may_name_its_inputs_otherwise(edits, expected):
    assert status(BACKWARD, "python", *edits) == expected


NUMBERED_TYPES = """\
%0 = type { i32, %1 }
%1 = type { i8 }
define i32 @f(i32 %0, i32 %1) {
  %3 = alloca %0, align 4
  %4 = getelementptr inbounds %0, ptr %3, i32 %0
  %5 = load %1, ptr %4
  store %1 %5, ptr %3
  ret i32 %1
}
"""


@pytest.mark.parametrize(
    "edits,expected",
    [
        (("i32 %0", "i32 %a", "i32 %1", "i32 %b"), "cosmetic"),
        (("alloca %0", "alloca %1"), "changed"),
        (("ret i32 %1", "ret i32 %0"), "changed"),
    ],
)
def test_a_numbered_type_is_not_the_value_of_that_number(edits, expected):
    assert status(NUMBERED_TYPES, "llvm", *edits) == expected


NESTED_ALIAS = """\
#map = affine_map<(d0) -> (d0)>
#encoding = #my.encoding<maps = [#map], size = 4>
func.func @f(%x: tensor<4xf32, #encoding>) attributes {order = #map} {
  return
}
"""


@pytest.mark.parametrize(
    "inline,expected", [("affine_map<(d0) -> (d0)>", "cosmetic"), ("affine_map<(d0) -> (d0 + 1)>", "changed")]
)
def test_a_nested_alias_may_be_printed_inline(inline, expected):
    assert status(NESTED_ALIAS, "mlir", "[#map]", f"[{inline}]") == expected


@pytest.mark.parametrize("other", ["%0", "%3"], ids=["an argument", "a result"])
def test_a_value_in_the_place_of_the_unnamed_entry_block_is_no_renaming_of_it(other):
    text = "define void @f(i32 %0) {\n  br label %2\n2:\n  %3 = phi i32 [ 0, %1 ]\n  ret void\n}\n"
    assert compare(text, text.replace("%1", other), "llvm").status == "changed"
