"""`--at` finds one entry, or lists the candidates."""

import pytest

from irlens_tui.model.node import Node
from irlens_tui.model.problem import AmbiguousId
from irlens_tui.workspace.ids import NoSuchId, find
from irlens_tui.workspace.run import Run


@pytest.fixture
def workspace():
    made = Run([])
    made.tree.merge(
        [
            Node("module", None, "module"),
            Node("add", "module", "add_1"),
            Node("add ptx", "add", "ptx"),
            Node("mul", "module", "mul_2"),
            Node("mul ptx", "mul", "ptx"),
            Node("mul ir", "mul", "ir"),
        ]
    )
    return made


@pytest.mark.parametrize(
    ("wanted", "key"),
    [
        ("module/add_1/ptx", "add ptx"),
        ("add_1/ptx", "add ptx"),
        ("1/ptx", "add ptx"),
        ("mul", "mul"),
        ("ir", "mul ir"),
    ],
)
def test_a_unique_part_of_an_id_finds_its_entry(workspace, wanted, key):
    assert find(workspace, wanted).node.key == key


def test_an_ambiguous_id_lists_the_matches(workspace):
    with pytest.raises(AmbiguousId) as raised:
        find(workspace, "ptx")
    assert raised.value.candidates == ["module/add_1/ptx", "module/mul_2/ptx"]


def test_an_id_that_matches_nothing_is_refused(workspace):
    with pytest.raises(NoSuchId):
        find(workspace, "module/3")
