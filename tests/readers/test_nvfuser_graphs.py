import random
import re

import pytest

from irlens_tui.diff.document import Document
from tests.helpers import DATA, cli, opened, read_bytes, records

SEGMENTED = DATA / "nvfuser" / "segmented_fusion0.dot"
BIG = DATA / "nvfuser" / "big.dot.gz"

TENSOR = "shape=Mrecord, color=brown, style=filled, fillcolor="
OPERATION = "shape=Mrecord, color=blue, style=filled, fillcolor="
SCALAR = "shape=rect, color=green, fontsize=10"


def drawing(nodes, edges, more=""):
    listed = "".join(f'    stm_{n} [label="{label}", {style}];\n' for n, (label, style) in enumerate(nodes))
    joined = "".join(f"  stm_{start} -> stm_{end} ;\n" for start, end in edges)
    return f"// detail level: minimal\ndigraph fusion_ir {{\n  subgraph cluster_compute {{\n{listed}  }}\n{more}{joined}}}\n"  # noqa: E501


@pytest.fixture
def write(tmp_path):
    def write(content, name="graph.dot"):
        (tmp_path / name).write_text(content)
        return tmp_path / name

    return write


def test_the_listing():
    assert cli("show", SEGMENTED).out == (
        "T0 = input : [iS(i0), iS(i1)]\n"
        "T1 = input : [iS(i0), iS(i4)]\n"
        "T2 = mul(T0, T0) @segment 2 : [iS(i0), iS(i1)]\n"
        "T3 = ReductionOp(T2) {float(0), ?, false, false} @segment 2 : [iS(i0), rS(i1)]\n"
        "T4 = BroadcastOp(T3) @segment 2 : [iS(i0), bS(1)]\n"
        "T5 = mul(T1, T4) @segment 0 : [iS(i0), iS(i4)]\n"
        "T6 = LoadStoreOp(T5) @segment 0 : [iS(i0), iS(i4)]\n"
        "T7 = sub(T6, 0.5) @segment 3 : [iS(i0), iS(i4)]\n"
        "T8 = relu(T7) @output @segment 3 : [iS(i0), iS(i4)]\n"
        "T9 = tanh(T0) @segment 1 : [iS(i0), iS(i1)]\n"
        "T10 = ReductionOp(T9) {float(0), ?, false, false} @output @segment 1 : [rS(i0), iS(i1)]\n"
    )


def test_statements_hold_the_edges_and_nothing_more():
    (step,) = opened(SEGMENTED).tree.steps()
    document = Document(step.node.text())
    assert document.dialect.draws_graph
    assert [(s.op, s.defs, s.uses) for s in document.statements[1:6:2]] == [
        ("input", ["T1"], []),
        ("ReductionOp", ["T3"], ["T2"]),
        ("mul", ["T5"], ["T1", "T4"]),
    ]
    assert document.statements[2].uses == ["T0", "T0"]


def test_the_big_graph_is_in_topological_order():
    (step,) = opened(BIG).tree.steps()
    statements = Document(step.node.text()).statements
    assert len(statements) == 224
    assert all(value < s.first_value for s in statements for value in s.operands)


@pytest.mark.parametrize("path", [SEGMENTED, BIG])
def test_node_numbers_mean_nothing(path, write):
    numbers = random.Random(1).sample(range(1000), 1000)
    renumbered = re.sub(r"stm_(\d+)", lambda m: f"stm_{numbers[int(m[1])]}", read_bytes(path).decode())
    assert records("diff", path, write(renumbered))[0]["status"] == "same"


def test_the_order_of_two_edge_lines_is_a_change(write):
    first = "  stm_14 -> stm_4 ;\n"
    second = "  stm_15 -> stm_4 ;\n"
    result = cli("diff", SEGMENTED, write(SEGMENTED.read_text().replace(first + second, second + first)))
    assert result.code == 1
    assert "+T7 = sub(0.5, T6)" in result.out


def test_scalars_several_results_and_the_schedule_cluster(write):
    nodes = [
        ("{T0|{iS(i0)}}", TENSOR + "palegreen"),
        ("d3", SCALAR),
        ("UnaryOp(neg)", OPERATION + "azure"),
        ("2", SCALAR),
        ("WelfordOp", OPERATION + "pink"),
        ("{T1|{}}", TENSOR + "beige"),
        ("{T2|{}}", TENSOR + "lightblue"),
    ]
    schedule = (
        "  subgraph cluster_schedule {\n"
        f'    stm_8 [label="{{Resize|{{0|1}}}}", {OPERATION}azure];\n'
        '    stm_9 [label="TensorDomain", shape=note, color=gray];\n  }\n'
        "  stm_1 -> stm_8 ;\n  stm_9 -> stm_0 [style=dashed, arrowhead=none];\n"
    )
    result = cli("show", write(drawing(nodes, [(1, 2), (2, 3), (0, 4), (3, 4), (4, 5), (4, 6)], schedule)))
    assert result.err == ""
    assert result.out == (
        "T0 = input : [iS(i0)]\n"
        "d3 = input\n"
        "s0 = neg(d3) : 2\n"
        "T1, T2 = WelfordOp(T0, s0) @output[1] @segment 1 : [], []\n"
        "// 2 nodes outside the data flow are not listed\n"
    )


def test_a_long_chain_that_ends_in_a_cycle(write):
    nodes = [
        (f"{{T{n}|{{}}}}", TENSOR + "beige") if n % 2 else ("Op", OPERATION + "azure") for n in range(6000)
    ]
    shown = cli("show", write(drawing(nodes, [(n, (n + 1) % 6000) for n in range(6000)]))).out
    assert shown.count("\n") == 3000


@pytest.mark.parametrize(
    "damage", [lambda s: s[: s.index("  stm_9 -> ")], lambda s: s.replace("4 -> ", "4 ")]
)
def test_a_damaged_graph_is_shown_but_never_compared(damage, write):
    damaged = write(damage(SEGMENTED.read_text()))
    assert "T0 = input" in cli("show", damaged).out
    assert cli("diff", SEGMENTED, damaged).code == 2


def test_other_producers_graphs_are_not_claimed(write):
    xla = write('digraph G {\nrankdir = TB;\nlabel = <<b>fusion_ir</b>>;\n1 [label="p"];\n}\n')
    assert "no known trace" in cli("ls", xla).err
