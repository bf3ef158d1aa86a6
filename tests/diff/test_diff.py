from random import Random

import pytest

from irlens_tui.diff import sequences
from irlens_tui.diff.result import Change
from irlens_tui.diff.rewrites.grouping import find_rewrites
from irlens_tui.diff.summary import summarise
from irlens_tui.diff.words import compact, show
from irlens_tui.report.rewrites import markdown
from irlens_tui.report.unified import plain, unified
from tests.diff.samples import compare, sample


def hlo(*lines):
    return "HloModule m\n\nENTRY %main () -> f32[] {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def fx(*lines):
    head = 'class G(torch.nn.Module):\n    def forward(self, a: "f32[4][1]cpu", b: "f32[4][1]cpu"):\n'
    return head + "".join(f"        {line}\n" for line in lines)


def mlir(aliases, *lines):
    return (
        f"{aliases}\nmodule {{\n  tt.func public @k(%p: i32) {{\n"
        + "".join(f"    {x}\n" for x in lines)
        + "  }\n}\n"
    )


def marked(diff):
    sides = (side for row in diff.changes for side in show(diff, row) if side)
    return [[side.text[start:end] for start, end in side.marks] for side in sides]


P0 = "%a = f32[] parameter(0)"
P1 = "%b = f32[] parameter(1)"


def test_only_the_operand_is_marked_not_the_renamed_values():
    old = hlo(P0, P1, "%c = f32[] add(%a, %a)", "ROOT %d = f32[] negate(%c)")
    new = hlo(
        "%x = f32[] parameter(0)",
        "%y = f32[] parameter(1)",
        "%z = f32[] add(%x, %y)",
        "ROOT %w = f32[] negate(%z)",
    )
    diff = compare(old, new, "hlo").diff
    assert [row.change for row in diff.changes] == [Change.REWIRED]
    assert marked(diff) == [["%a"], ["%y"]]


def test_a_move_is_a_move_and_counts_as_a_change():
    diff = compare(
        hlo(P0, P1, "ROOT %c = f32[] add(%a, %b)"), hlo(P1, P0, "ROOT %c = f32[] add(%a, %b)"), "hlo"
    ).diff
    assert (diff.status, diff.added_lines, len(diff.moved_lines)) == ("changed", [], 1)


def test_compact_lines_keep_whatever_changed():
    old, new = (
        hlo(f'ROOT %c = f32[2,2]{layout} constant(0), metadata={{op_name="x"}}')
        for layout in ("{1,0}", "{0,1}")
    )
    diff = compare(old, new, "hlo").diff
    assert compact(diff.old, diff.changes[0].old) == "  ROOT %c = f32[2,2] constant(0)"
    assert [side.text for side in show(diff, diff.changes[0])] == [
        f"  ROOT %c = f32[2,2]{x} constant(0)" for x in ("{1,0}", "{0,1}")
    ]


@pytest.mark.parametrize(
    "old,new,status",
    [
        ('backend_config={"a":1,"b":2}', 'backend_config={"b":2, "a":1}', "cosmetic"),
        ('backend_config={"a":1.0}', 'backend_config={"a":1.00001}', "changed"),
        ('metadata={op_name="a}, b=1"}', 'metadata={op_name="c"}', "cosmetic"),
        ('custom_call_target=", metadata={a}"', 'custom_call_target=", metadata={b}"', "changed"),
        (
            'metadata={op_name="a"}, sharding={replicated}',
            'metadata={op_name="a"}, sharding={manual}',
            "changed",
        ),
    ],
)
def test_hlo_attributes(old, new, status):
    assert (
        compare(*(hlo(f"ROOT %c = f32[] custom-call(), {side}") for side in (old, new)), "hlo").status
        == status
    )


def test_layout_aliases_are_compared_by_their_definitions():
    one = "#ttg.blocked<{order = [0]}>"
    two = "#ttg.blocked<{order = [1]}>"
    body = ("%a = tt.splat %p : tensor<4xi32, #blocked>", "%b = arith.addi %a, %a : tensor<4xi32, #blocked>")
    old = mlir(f"#blocked = {one}\n#blocked1 = {two}", *body)
    traded = mlir(f"#blocked = {two}\n#blocked1 = {one}", *body)
    assert compare(old, traded.replace("#blocked>", "#blocked1>"), "mlir").status == "cosmetic"
    assert [row.change for row in compare(old, traded, "mlir").diff.changes] == [Change.TYPE] * 2
    redefined = compare(mlir(f"#blocked = {one}", *body), mlir(f"#blocked = {two}", *body), "mlir").diff
    assert redefined.added_lines == [1]


def test_the_old_triton_prefix_equals_the_new():
    old, new = (mlir("", f"%a = {prefix}.convert_layout %p : i32") for prefix in ("triton_gpu", "ttg"))
    assert compare(old, new, "mlir").status == "cosmetic"


def test_an_attribute_after_the_type_is_no_type_edit():
    old, new = (mlir("", f"%a = tt.f %p : i32 {{n = {n}}}") for n in (1, 2))
    assert [row.change for row in compare(old, new, "mlir").diff.changes] == [Change.ATTRIBUTE]


def test_type_edits_are_counted_apart_and_can_be_skipped():
    diff = compare(sample("ttir").content, sample("ttgir").content, "mlir").diff
    assert diff.type_only > 40
    assert sum(map(len, diff.hunks(skip_types=True))) < sum(map(len, diff.hunks()))


def test_fx_comments_last_uses_and_layout_are_noise():
    old = fx(
        "# File: m.py:1 in f, code: x", "c = torch.ops.aten.sub.Tensor(a, b);  a = b = None", "return (c, a)"
    )
    new = (
        "class H(torch.nn.Module):\n    def forward(\n        self,\n"
        '        x: "f32[4]",  # input\n        y: "f32[4]",\n    ):\n'
        "        z = torch.ops.aten.sub.Tensor(x, y)\n"
        "        return (\n            z,  # output\n            x,\n        )\n"
    )
    assert compare(old, new, "fx").status == "cosmetic"
    assert compare(old, new.replace("(x, y)", "(y, x)"), "fx").diff.added_lines == [7]


def test_fx_strides_and_keywords_are_real():
    old = fx('c: "f32[4][1]cpu" = torch.ops.aten.f.default(a, b = 1)')
    assert compare(old, old.replace('c: "f32[4][1]', 'c: "f32[4][2]'), "fx").status == "changed"
    assert compare(old, old.replace("b = 1", "a = 1"), "fx").status == "changed"


@pytest.mark.parametrize(
    "dialect,old,new,status",
    [
        ("sass", "/*0000*/ MOV R1, R2 ;\n", '//## File "a", line 1\n/*0010*/ MOV R1, R2 ;\n', "cosmetic"),
        ("sass", "MOV R1, R2 ;\n", "MOV R3, R4 ;\n", "changed"),
        ("amdgcn", "\tv_mov v1, v2 ; a\n", "\t.loc 1 2 3\n\tv_mov v1, v2\n", "cosmetic"),
        ("amdgcn", "\tv_mov v1, v2\n", "\tv_mov v2, v1\n", "changed"),
        ("python", "x = 1  # a\n", "\nx = 1\n", "cosmetic"),
        ("python", "if a:\n    x\n    y\n", "if a:\n    x\ny\n", "changed"),
        ("python", "k = '''\n#pragma unroll 2\n'''\n", "k = '''\n#pragma unroll 4\n'''\n", "changed"),
        ("cpp", "int a; /* x\n y */\n", "int a; // z\n", "cosmetic"),
        ("cpp", 'f("//a");\n', 'f("//b");\n', "changed"),
        ("text", "a\n", "a \n", "changed"),
    ],
)
def test_noise_of_the_dialects_that_rename_nothing(dialect, old, new, status):
    assert compare(old, new, dialect).status == status


def test_the_unified_form_uses_the_new_names_and_marks_a_clash():
    old = hlo(P0, "%n = f32[] constant(1)", "ROOT %c = f32[] add(%a, %n)")
    new = hlo("%n = f32[] parameter(0)", "ROOT %d = f32[] add(%n, %n)")
    diff = compare(old, new, "hlo").diff
    text = plain(unified(diff, "old", "new", diff.hunks()))
    assert "Not a patch" in text
    assert "@@ main\n" in text
    assert (
        "-  %n′ = f32[] constant(1)\n-  ROOT %d = f32[] add(%n, %n′)\n+  ROOT %d = f32[] add(%n, %n)\n"
        in text
    )


def test_the_summary_groups_repeats():
    def module(order):
        return hlo(
            P0,
            P1,
            *(f"%m{n} = f32[{n}] multiply({order})" for n in range(3)),
            *["%t = f32[] tanh(%a)"] * (order == "%a, %b"),
        )

    diff = compare(module("%a, %b"), module("%b, %a"), "hlo").diff
    assert summarise(diff) == ["tanh 1 → 0", "multiply: operands swapped ×3"]


def test_trace_text_cannot_close_a_markdown_fence():
    diff = compare("a\n", "````\n", "text").diff
    assert "`````diff\n" in markdown(find_rewrites(diff), "old", "new", "changed")


def test_past_the_budget_the_diff_is_coarser_and_says_so(monkeypatch):
    monkeypatch.setattr(sequences, "LCS_BUDGET", 100)
    old, new = ("".join(random.choice("abc") + "\n" for _ in range(300)) for random in (Random(1), Random(2)))
    comparison = compare(old, new, "text")
    assert "some unchanged lines may be marked" in comparison.warnings[0]
    assert len(comparison.diff.added_lines) == len(comparison.diff.removed_lines) < 200


def test_a_huge_line_is_marked_from_its_first_difference_to_its_last():
    old = "x" * 200_000
    diff = compare(old + "\n", old[:100_000] + "y" + old[100_001:] + "\n", "text").diff
    assert marked(diff) == [["x"], ["y"]]


def test_an_external_function_is_known_by_its_name():
    old = "func.func private @expf(f32) -> f32\nfunc.func @k(%a: f32) {\n  %b = call @expf(%a) : f32\n}\n"
    assert compare(old, old.replace("expf", "logf"), "mlir").status == "changed"
    defined = old.replace("(f32) -> f32", "(%x: f32) {\n}")
    assert compare(defined, defined.replace("expf", "helper"), "mlir").status == "cosmetic"


def test_numbers_that_an_llvm_function_dump_does_not_define_are_renamed_one_to_one():
    def dump(*groups):
        return "define void @f() {\n" + "".join(f"  call void @g() #{n}\n" for n in groups) + "}\n"

    assert compare(dump(1, 2, 1), dump(5, 3, 5), "llvm").status == "cosmetic"
    assert compare(dump(1, 2, 1), dump(1, 1, 1), "llvm").status == "changed"
    assert compare(dump(1, 2, 1), dump(1, 2, 2), "llvm").diff.added_lines == [4]


def test_the_result_of_an_fx_op_in_place_can_be_renamed():
    old = fx("a += b;  iadd = a;  a = b = None", "return (iadd,)")
    assert compare(old, old.replace("iadd", "total"), "fx").status == "cosmetic"
    assert compare(old, old.replace("+=", "-="), "fx").diff.added_lines == [3]


def test_functions_that_trade_modules_are_a_change():
    def text(first, second):
        inner = "  module @{} {{\n    func.func @k() {{\n      test.{}\n    }}\n  }}\n"
        return "module {\n" + inner.format("a", first) + inner.format("b", second) + "}\n"

    assert compare(text("x", "y"), text("y", "x"), "mlir").status == "changed"


def test_an_llvm_functions_attribute_group_may_be_renumbered():
    function = "; Function Attrs: {}\ndefine void @f() #{} {{\n  ret void\n}}\n"
    assert (
        compare(function.format("nounwind", 4), function.format("nounwind", 2), "llvm").status == "cosmetic"
    )
    assert compare(function.format("nounwind", 4), function.format("cold", 4), "llvm").status == "changed"


def test_a_change_of_spaces_alone_is_marked():
    old, new = (fx(f'n = note(a, "{text}")', "return n") for text in ("2*x", "2 * x"))
    assert marked(compare(old, new, "fx").diff) == [["*"], [" * "]]
