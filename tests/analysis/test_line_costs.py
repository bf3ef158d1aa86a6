import pytest

from irlens_tui.analysis.gpu.control_flow import control_flow
from irlens_tui.diff.document import Document
from irlens_tui.model.text import Text
from tests.helpers import DATA, DEMO, records

NVIDIA = DEMO / "triton" / "attention_sm80.ndjson.gz"
AMD = DATA / "triton" / "attention_gfx942.ndjson.gz"


@pytest.mark.parametrize(
    ("trace", "kernel", "stage", "in_loop", "mma"),
    [
        (NVIDIA, "da886503", "ptx", 186, 8),
        (NVIDIA, "da886503", "sass", 228, 8),
        (AMD, "198b8415", "amdgcn", 279, 8),
    ],
)
def test_attention_has_one_loop_and_callers_count_what_they_inline(trace, kernel, stage, in_loop, mma):
    rows = records("stats", trace, "--table", "lines", "--at", kernel)
    lines = {(row["file"].rpartition("/")[2], row["line"]): row for row in rows if row["stage"] == stage}
    assert lines["attention.py", 18]["mma"] == lines["attention.py", 20]["mma"] == mma
    assert lines["attention.py", 28]["stores"] and not lines["attention.py", 28]["in_loop"]
    # AMD's backend leaves a few instructions without a line.
    assert 0.9 * in_loop <= lines["attention.py", 27]["in_loop"] <= in_loop


def test_softmax_has_no_loop():
    rows = records("stats", NVIDIA, "--table", "lines", "--at", "49b85173")
    assert rows and not any(row["in_loop"] for row in rows)


def flow_of(stage, text):
    flow = control_flow(Document(Text(text, stage)).graph)
    return [[op.name for op in flow.reachable], [op.name for op in flow.reachable if op in flow.in_loop]]


def test_a_cold_block_that_jumps_back_is_no_loop():
    text = "@%p1 bra COLD;\nBACK:\nadd.s32 %r1, %r1, 1;\nret;\nCOLD:\nsub.s32 %r1, %r1, 1;\nbra.uni BACK;\n"
    assert flow_of("ptx", text) == [["bra", "add.s32", "ret", "sub.s32", "bra.uni"], []]


def test_a_call_over_several_lines_is_one_instruction():
    text = "{\n.param .b64 param0;\ncall.uni (retval0),\nvprintf,\n(\nparam0\n);\n}\nret;\n"
    assert flow_of("ptx", text) == [["call.uni", "ret"], []]


def test_sass_may_branch_to_an_address_and_ends_in_an_unreachable_branch():
    ops = ["MOV R1, R2;", "FADD R0, R0, R1;", "BRA.U UP0, 0x10;", "EXIT;"]
    text = "Function:k\n" + "".join(f"--:-:-:-:1\t{op}\n" for op in ops) + "LBB0:\n--:-:-:Y:0\tBRA LBB0;\n"
    assert flow_of("sass", text) == [["MOV", "FADD", "BRA.U", "EXIT"], ["FADD", "BRA.U"]]
