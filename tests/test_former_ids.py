"""`--at` accepts the ids of released versions."""

import pytest

from irlens_tui.model.node import Node
from irlens_tui.workspace.ids import AmbiguousId, NoSuchId, find
from irlens_tui.workspace.run import Run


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
