import json
import math
from itertools import product

import pytest

from irlens_tui.analysis.gpu.layouts import Holders, bases_of
from irlens_tui.diff.document import Document
from irlens_tui.ir.types import Type
from irlens_tui.model.text import Text
from tests.helpers import DATA, cli, records

CASES = json.loads((DATA / "triton" / "layouts.json").read_text())
BLOCKED = (
    "#ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>"
)
MMA = "#ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [2, 2], instrShape = [16, 8]}>"


@pytest.mark.parametrize("case", CASES)
def test_bases_equal_tritons(case):
    layout = case["layout"]
    for alias, text in case["aliases"].items():
        layout = layout.replace(alias, text)
    (row,) = records("layout", f"tensor<{'x'.join(map(str, case['shape']))}xf16, {layout}>")
    assert row["bases"] == case["bases"]


@pytest.mark.parametrize("case", [case for case in CASES if math.prod(case["shape"]) <= 512])
def test_each_element_is_where_its_holder_says(case):
    aliases = "".join(f"{name} = {layout}\n" for name, layout in case["aliases"].items())
    bases = bases_of(Type("f16", tuple(case["shape"]), case["layout"]), Document(Text(aliases, "mlir")).graph)
    holders = Holders(bases)
    for element in product(*map(range, case["shape"])):
        held = [0] * len(element)
        for number, vectors in zip(reversed(holders.of(element)), bases, strict=True):
            for vector in (vector for bit, vector in enumerate(vectors) if number >> bit & 1):
                held = [a ^ b for a, b in zip(held, vector, strict=True)]
        assert tuple(held) == element


def test_the_picture_fits_80_columns_and_needs_no_colour(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = cli("layout", f"tensor<64x64xf16, {BLOCKED}>").out.split("\n")
    assert "can read 8 elements in a row" in " ".join(lines)
    assert max(map(len, lines)) <= 80
    assert next(line for line in lines if line.startswith(" 5 ")).split()[:3] == ["5", "1:08:00", "1:09:00"]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("tensor<16x16xf16, #ttg.amd_wmma<{version = 1}>>", "amd_wmma"),
        ("tensor<16x16xf16, #ttg.swizzled_shared<{vec = 8, order = [1, 0]}>>", "swizzled_shared"),
        (f"tensor<2x16x16xf16, {MMA}>", "batched"),
        (f"tensor<64x64xf16, {BLOCKED[:-2]}, CGALayout = [[1, 0]]}}>>", "several CTAs"),
        (f"tensor<64x64xf16, {BLOCKED[:-2]}, novelty = 1}}>>", "novelty"),
        (f"tensor<64xf16, {BLOCKED}>", "blocked"),
        (f"tensor<48x64xf16, {BLOCKED}>", "powers of two"),
        ("tensor<64xf16, #blocked>", "#blocked is not defined"),
        ("#a = #ttg.slice<{dim = 0, parent = #a}>\ntensor<64xf16, #a>", "nested too deeply"),
        ("tensor<64xf16>", "no layout"),
        ("nonsense", "one tensor type"),
    ],
)
def test_what_cannot_be_evaluated_is_declined_by_name(text, named):
    result = cli("layout", text)
    assert (result.code, result.out) == (2, "") and named in result.err


def test_a_huge_tensor_is_drawn_only_in_part():
    assert "stops here" in cli("layout", f"tensor<1048576x1048576xf16, {BLOCKED}>").out
