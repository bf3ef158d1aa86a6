"""`--at` accepts the ids of released versions."""

import pytest

from irlens_tui.model.node import Node
from irlens_tui.workspace.ids import AmbiguousId, NoSuchId, find
from irlens_tui.workspace.run import Run
from tests.helpers import DATA, opened


@pytest.fixture
def workspace():
    made = Run([])
    made.tree.merge(
        [
            Node("module", None, "module"),
            Node("add", "module", "add_1", former_ids=("module/2",)),
            Node("add ptx", "add", "ptx"),
            Node("mul", "module", "mul_2", former_ids=("./1",)),
            Node("mul ptx", "mul", "ptx"),
            Node("mul ir", "mul", "ir", former_ids=("../kernel_mul/unoptimised",)),
        ]
    )
    return made


@pytest.mark.parametrize(
    ("wanted", "key"),
    [
        ("module/add_1/ptx", "add ptx"),
        ("add_1/ptx", "add ptx"),
        ("module/2", "add"),
        ("module/1", "mul"),
        ("module/2/ptx", "add ptx"),
        ("module/kernel_mul/unoptimised", "mul ir"),
        ("unoptimised", "mul ir"),
        ("kernel_mul/unopt", "mul ir"),
        ("1/ptx", "mul ptx"),  # Though it also ends today's `add_1/ptx`.
    ],
)
def test_an_id_leads_to_the_node_that_had_it(workspace, wanted, key):
    assert find(workspace, wanted).node.key == key


def test_an_ambiguous_id_lists_todays_ids(workspace):
    with pytest.raises(AmbiguousId) as raised:
        find(workspace, "ptx")
    assert raised.value.candidates == ["module/add_1/ptx", "module/mul_2/ptx"]


def test_an_id_that_never_was_is_refused(workspace):
    with pytest.raises(NoSuchId):
        find(workspace, "module/3")


def module_dump(name, function, op):
    body = f"  func.func @{function}() {{\n    {op}\n  }}\n"
    return f"// -----// IR Dump After P ({name}) //----- //\nmodule {{\n{body}}}\n\n"


def test_a_step_keeps_its_id_from_a_log_that_was_divided_wrongly(tmp_path):
    outer = (
        "// -----// IR Dump After P (cse) //----- //\n"
        "module {{\n  hal.executable @e {{\n    builtin.module {{\n"
        "      func.func @g() {{\n        {}\n      }}\n    }}\n  }}\n  func.func @f() {{\n  }}\n}}\n\n"
    )
    log = tmp_path / "iree.log"
    log.write_text(outer.format("a.one") + module_dump("cse", "g", "a.two") + outer.format("a.three"))
    workspace = opened(log)
    assert [find(workspace, former).id for former in ("f/cse", "g/cse", "f~2/cse")] == [
        "f/cse",
        "f/cse@g",
        "f/cse~2",
    ]


def test_a_loop_pass_keeps_the_id_that_named_its_loop():
    workspace = opened(DATA / "mlir" / "opt17_after.log.gz")
    assert find(workspace, "four/LICMPass@.preheader~2").id == "four/LICMPass@dot~5"
