"""Every file of the corpus against its right answers."""

import re
from collections import Counter

import pytest

from irlens_tui.diff.document import Document
from irlens_tui.readers.nvfuser.dot import parse_dot
from tests.helpers import CORPUS, cli, expected, needs_corpus, opened, read_bytes, records

pytestmark = needs_corpus

FOLDER = CORPUS / "nvfuser"
EXPECTED = expected("nvfuser")
FILLS = ["azure", "pink", "green", "grey"]


def named(pattern):
    return [name for name in EXPECTED if re.search(pattern, name)]


def short(op):
    return re.sub(r"\w+Op\((\w+)\)", r"\1", op)


@pytest.mark.parametrize("name", named(r"\.dot$"))
def test_graphs(name):
    right = EXPECTED[name]
    graph = parse_dot((FOLDER / name).read_text())
    edges = [(vertex, target) for vertex in graph.vertices for target in vertex.targets]
    assert Counter(vertex.role for vertex in graph.vertices) == Counter(
        tensor=right["tensors"], scalar=right["scalars"], operation=right["ops"]
    )
    assert [len(graph.vertices), len(edges), len(set(edges))] == [
        right[key] for key in ("nodes", "edges", "distinct_edges")
    ]

    shown = cli("show", FOLDER / name).out
    calls = re.findall(r"^(\w+) = (\w+)\((.*?)\)(?: |$)", shown, re.MULTILINE)
    assert Counter(op for _, op, _ in calls) == {short(op): n for op, n in right["op_counts"].items()}
    assert sum(2 + operands.count(",") for _, _, operands in calls) == right["edges"]
    assert re.findall(r"^(T\d+) = input", shown, re.MULTILINE) == right["input_tensors"]
    assert re.findall(r"^(T\d+) = .*@output", shown, re.MULTILINE) == right["output_tensors"]
    assert all(short(line) in shown for line in right.get("ordered_operands", ()))
    fills = Counter(FILLS[int(number)] for number in re.findall(r"@segment (\d)", shown))
    assert (fills or {"azure": len(calls)}) == right["op_fill_colours"]


def chain(workspace, steps):
    """Describe a chain of steps in the form of expected.json."""
    changed = [step for step in steps if workspace.pair(step).compare().status not in ("same", "unknown")]
    assert all(workspace.pair(step).compare().status == "changed" for step in changed)
    return {
        "passes": [step.node.name for step in steps],
        "changed_text": [step.node.name for step in changed],
    }


@pytest.mark.parametrize("name", named(r"stdout\.log"))
def test_logs(name):
    right = EXPECTED[name]
    workspace = opened(FOLDER / name)
    tops = workspace.tree.root.children
    early = []
    lowerings = []
    segments = []
    for top in tops:
        children = workspace.tree.children(top)
        names = [child.node.name for child in children]
        if "PreSegmenter" in names:
            passes = children[names.index("before PreSegmenter") + 1 : names.index("PreSegmenter") + 1]
            early.append(chain(workspace, passes))
        if "segments" in names:
            members = children[names.index("segments")].children
            segments.append([member.node.name[1:].replace(" ", ":") for member in members])
        if "initialize lowering" in names:
            lowerings.append(chain(workspace, children[: names.index("kernel_ir")]))
    assert early == right.get("pre_segmenter_runs", [])
    assert lowerings == right.get("lowering_runs", [])
    assert segments == right.get("segment_groups", [])

    texts = [(e, e.node.text()) for e in workspace.tree.walk() if e.node.text and e.node.name != "stdout"]
    assert not any(text.incomplete for _, text in texts)
    for key, closer in (("math_", "%kernel_math "), ("", "%kernel"), ("ir_", "%Kernel.")):
        found = sum(text.content.endswith(f"}} // {closer}\n") for _, text in texts)
        assert found == right.get(f"kernel_{key}blocks", 0)
    with_cuda = [entry.parent.node.name for entry, _ in texts if entry.node.name == "cuda_kernel"]
    assert with_cuda == right.get("cuda_kernels_in_print_order", [])
    assert not workspace.facts.damaged
    assert bool(workspace.facts.problems) == ("lowering" in right)

    reports = [(top.node.name, top.node.details()["ptxas"]) for top in tops if top.node.kind == "kernel"]
    assert [
        (kernel, own["arch"], own["spill_store_bytes"], own["spill_load_bytes"], own["registers"])
        for kernel, own in reports
    ] == [tuple(own.values()) for own in right["ptxas"]]
    rows = records("stats", FOLDER / name)
    assert [row["registers"] for row in rows] == [own["registers"] for own in right["ptxas"]]
    launches = [[abs(size) for size in own[:6]] for own in right["launches_block_xyz_grid_xyz_smem"]]
    order_is_unproven = "parallel" in name or "24_segments" in name
    sizes = [row["block"] + row["grid"] for row in rows if row["grid"]]
    assert sizes == ([] if order_is_unproven else launches)


@pytest.mark.parametrize("name", named(r"\.(cu|ptx)$"))
def test_kernel_files(name):
    if name.endswith(".cu"):
        kernel, step = opened(FOLDER / name).tree.walk()
        text = step.node.text()
        assert kernel.node.name == EXPECTED[name]["kernel"]
        assert text.content.split("\n")[text.preamble].startswith(f"__global__ void {kernel.node.name}(")
    assert cli("show", FOLDER / name).out.encode() == read_bytes(FOLDER / name)


@pytest.mark.parametrize("name", named("^public"))
def test_older_syntax(name):
    (step,) = opened(FOLDER / name).tree.steps()
    defined = [own for statement in Document(step.node.text()).statements for own in statement.defs]
    assert [own for own in defined if own.startswith("T")] == EXPECTED[name]["tensors_defined"]
