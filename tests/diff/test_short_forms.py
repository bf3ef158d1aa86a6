"""The screen writes types and layouts short, and keeps whatever changed."""

import re
from random import Random

import pytest

from irlens_tui.diff.words import is_layout_change, shortened, show
from irlens_tui.report.unified import plain, unified
from irlens_tui.ui.viewer.cells import Window, row_spans
from tests.diff.samples import compare
from tests.helpers import DEMO, opened

ALIASES = "#blocked = #ttg.blocked<{order = [0]}>\n#mma = #ttg.nvidia_mma<{warpsPerCTA = [1, 2]}>\n"
DOT_OPERAND = "tensor<32x16xf16, #ttg.dot_op<{opIdx = 0, parent = #mma, kWidth = 2}>>"


def kernel(line, aliases=ALIASES):
    return f"{aliases}module {{\n  tt.func @k(%p: i32) {{\n    {line}\n  }}\n}}\n"


def edit(old, new):
    diff = compare(kernel(old), kernel(new), "mlir").diff
    (row,) = diff.changes
    return diff, row


def marked(shown):
    return [shown.text[start:end] for start, end in shown.marks]


def ttgirs():
    workspace = opened(DEMO / "triton")
    steps = [step for step in workspace.tree.steps() if step.id.endswith("/ttgir")]
    return [workspace.pair(step).compare().new for step in steps]


@pytest.mark.parametrize(
    ("written", "short"),
    [
        (
            "%a = arith.constant dense<1.500000e+00> : tensor<64x64xf32, #mma>",
            "%a = constant dense<1.5> : 64x64 f32 #mma",
        ),
        ("%a = arith.constant 9.99999974E-6 : f32", "%a = constant 9.99999974E-6 : f32"),
        ("%a = arith.constant 1.000000e+02 : f32", "%a = constant 1.0e+02 : f32"),
        (
            "%a = tt.splat %p : !tt.ptr<f16> -> "
            "tensor<8x!tt.ptr<f16>, #ttg.slice<{dim = 1, parent = #blocked}>>",
            "%a = splat %p : 8 *f16 slice1(#blk)",
        ),
        (
            f"%a = ttg.convert_layout %p : tensor<32x16xf16, #blocked> -> {DOT_OPERAND}",
            "%a = convert_layout %p : 32x16 f16 #blk -> dot0(#mma, k=2)",
        ),
        (
            "%a = stablehlo.abs %p : tensor<?x4xcomplex<f32>>",
            "%a = stablehlo.abs %p : tensor<?x4xcomplex<f32>>",
        ),
    ],
)
def test_short_forms(written, short):
    diff = compare(kernel(written), kernel(written), "mlir")
    assert shortened(diff.new, 4).text.strip() == short


def test_an_operands_type_is_shown_where_it_changed():
    diff, row = edit("%a = tt.splat %p : i32 -> tensor<8xi32>", "%a = tt.splat %p : i64 -> tensor<16xi32>")
    _, new = show(diff, row, short=True)
    assert new.text.strip() == "%a = splat %p : i64 -> 16 i32"
    assert marked(new) == ["i64", "16"]


def test_an_alias_that_keeps_its_name_but_not_its_meaning_is_marked():
    line = "%a = tt.broadcast %p : tensor<1xi32, #blocked> -> tensor<8xi32>"
    other = "#blocked1 = #ttg.blocked<{order = [0]}>\n#blocked = #ttg.blocked<{order = [1]}>\n"
    diff = compare(kernel(line), kernel(line, other), "mlir").diff
    _, new = show(diff, diff.changes[-1], short=True)
    assert marked(new) == ["#blk"]


def test_printed_diffs_keep_the_full_types():
    diff, _ = edit("%a = tt.load %p : tensor<8xf16>", f"%a = tt.load %p : {DOT_OPERAND}")
    assert f"tt.load %p : {DOT_OPERAND}" in plain(unified(diff, "old", "new", diff.hunks()))


@pytest.mark.parametrize(
    ("new_type", "is_layout"),
    [("8xf16, #mma", True), ("8xf16", True), ("8xf32, #mma", False), ("16xf16, #blocked", False)],
)
def test_only_a_layout_counts_as_one(new_type, is_layout):
    diff, row = edit("%a = tt.load %p : tensor<8xf16, #blocked>", f"%a = tt.load %p : tensor<{new_type}>")
    assert is_layout_change(diff, row) == is_layout


def test_any_changed_number_is_shown_and_marked():
    random = Random(0)
    document = ttgirs()[0]
    lines = [document.dialect.clean(s.text) for s in document.statements if "tensor<" in s.text]
    for line in random.sample([line for line in lines if not line.rstrip().endswith("{")], 60):
        number = random.choice(list(re.finditer(r"(?<=[ <])\d+(?=[x,} ])", line)))
        diff, row = edit(line, f"{line[: number.start()]}7{line[number.end() :]}")
        _, new = show(diff, row, short=True)
        assert "7" in "".join(marked(new)), line


def test_most_lines_of_a_ttgir_take_two_rows_at_120_columns():
    heights = [
        len(row_spans(shortened(document, index).text, Window(0, 37, 99)))
        for document in ttgirs()
        for index, statement in enumerate(document.statements)
        if statement.key is not None
    ]
    assert sum(height <= 2 for height in heights) >= 0.88 * len(heights)
