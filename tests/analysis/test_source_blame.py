"""From a line of Python to what the compiler made of it."""

import pytest

from tests.helpers import CORPUS, DATA, DEMO, cli, needs_corpus, records, unpack
from tests.ui.driver import browsing

XLA = DEMO / "xla"


def test_a_line_is_followed_from_its_first_text_to_its_fusions():
    first, *between, last = records("blame", XLA, "--source", "block_train.py:20")
    assert (first["name"], first["before"], first["lost"]) == ("before_optimizations", 0, [])
    assert {"dot_decomposer", "fusion"} <= {row["name"] for row in between}
    assert (last["name"], "broadcast_maximum_fusion" in last["note"]) == ("after_optimizations", True)
    # Some of the line's dots are in no fusion, and run by themselves.
    assert {" fusion(" in line or " dot(" in line for line in last["gained"]} == {True}
    assert " dot(" in last["gained"][-1]


def test_a_line_may_end_in_a_collective(tmp_path):
    dump = unpack(DATA / "xla" / "sharded_widths.tar.xz", tmp_path) / "sharded128"
    file = records("stats", dump, "--table", "collectives")[0]["file"]
    result = cli("blame", dump, "--source", f"{file}:10", "--json")
    assert [" collective-permute(" in line for line in result.records[-1]["gained"]] == [True]


def test_shardys_first_stage_is_a_beginning_and_not_a_gap(tmp_path):
    (tmp_path / "module_0000.f.before_optimizations.txt").write_text(
        "HloModule f\nENTRY e {\n  a = f32[] iota()\n}\n"
    )
    stages = tmp_path / "shardy" / "module_0000.f"
    stages.mkdir(parents=True)
    for name, op in (("00.input_module", "a.b"), ("01.output_module", "sdy.reshard")):
        (stages / f"{name}.mlir").write_text(f"module {{\n  {op}\n}}\n")
    result = cli("blame", tmp_path, "--find", "sdy.reshard", "--json")
    assert ([row["name"] for row in result.records], "compared" in result.err) == (["output_module"], False)


@needs_corpus
def test_the_tanh_of_the_gpu_dump_ends_in_its_gemm(tmp_path):
    rows = records(
        "blame", unpack(CORPUS / "fresh/xla_gpu/dumps.tar.xz", tmp_path) / "run1", "--source", "train.py:17"
    )
    assert "spmd-partitioning" in [row["name"] for row in rows]
    assert rows[-1]["note"].startswith("It ends in gemm_fusion_dot.20,")


def test_a_kernels_line_is_followed_through_its_stages():
    rows = records("blame", DEMO / "triton", "--at", "15b3be54", "--source", "matmul_fused.py:29")
    assert [row["name"] for row in rows] == ["ttir", "ttgir", "llir", "ptx"]
    assert any("mma.sync" in line for line in rows[-1]["gained"])


@pytest.mark.parametrize("source", ["train.py:20", "block_train.py:2000"])
def test_only_a_whole_file_name_and_its_line_match(source):
    result = cli("blame", XLA, "--source", source)
    assert (result.code, result.out, "no line of IR names" in result.err) == (0, "", True)


@pytest.mark.parametrize("options", [[], ["--source", "x.py"], ["--source", "x.py:1", "--find", "a"]])
def test_it_takes_one_question(options):
    assert cli("blame", XLA, *options).code == 2


async def test_the_browser_offers_the_cursors_own_line():
    async with browsing(XLA, at="0026.transpose-folding") as ui:
        await ui.press("U")
        assert "blame file:line: block_train.py:1" in ui.footer
        await ui.press("enter")
        await ui.press("G", "enter")
        assert (ui.at.endswith("after_optimizations"), " fusion(" in ui.cursor_line) == (True, True)
