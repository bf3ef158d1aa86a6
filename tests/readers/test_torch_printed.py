"""Programs and graphs that the user printed."""

import re

import pytest

from tests.helpers import DATA, cli, records

PRINTED = DATA / "torch" / "printed"


@pytest.fixture
def edited(tmp_path):
    def compare(name, pattern, replacement):
        text, count = re.subn(pattern, replacement, (PRINTED / name).read_text())
        assert count
        (tmp_path / "new").write_text(text)
        return cli("diff", PRINTED / name, tmp_path / "new", "--json").records[0]

    return compare


@pytest.mark.parametrize("kind", ["export", "graph", "symbolic"])
def test_one_inserted_op_marks_itself_and_its_user(kind):
    (row,) = records("diff", PRINTED / f"{kind}_old.txt", PRINTED / f"{kind}_new.txt")
    assert (row["added"], row["removed"]) == (2, 1)
    assert [op.lstrip(".") for op in row["ops"]] == ["relu"]
    assert [row["kind"] for row in records("ls", PRINTED / f"{kind}_new.txt")] == ["step"]


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("export_new.txt", r"\b(relu_2|x)\b"),
        ("export_cond.txt", r"\b(getitem|x)\b"),
        ("graph_new.txt", r"\b(relu_2|x)\b"),
        ("symbolic_new.txt", r"\b(relu_2|x)\b"),
    ],
)
def test_names_are_noise(edited, name, pattern):
    assert edited(name, pattern, r"\1_7")["status"] == "cosmetic"


@pytest.mark.parametrize(
    ("name", "pattern", "replacement"),
    [
        ("export_new.txt", r"\(linear_1, x\)", "(x, linear_1)"),
        ("export_new.txt", "target='up.bias'", "target='other.bias'"),
        ("export_new.txt", "relu_2: USER_OUTPUT", "sub: USER_OUTPUT"),
        ("graph_new.txt", r"%linear_1, %x", "%x, %linear_1"),
        ("graph_new.txt", r"return \(relu_2", "return (relu_1"),
        ("graph_new.txt", r"%relu_1, 2", "%relu_1, 3"),
        ("symbolic_new.txt", "out_features=16", "out_features=32"),
    ],
)
def test_one_edit_marks_one_line(edited, name, pattern, replacement):
    row = edited(name, pattern, replacement)
    assert (row["status"], row["added"], row["removed"]) == ("changed", 1, 1)


def test_a_listing_without_its_return_is_not_compared(edited):
    assert edited("graph_new.txt", r"(?s)    %sub .*", "")["status"] == "unknown"


def test_a_program_without_its_last_newline_is_whole(edited):
    assert edited("export_new.txt", r"\s+\Z", "")["status"] in ("same", "cosmetic")


def test_a_size_symbol_in_the_ranges_is_noise(tmp_path):
    text = (PRINTED / "export_cond.txt").read_text().replace("[3]", "[s77]").replace("{}", "{s77: VR[2, 9]}")
    (tmp_path / "old").write_text(text)
    (tmp_path / "renamed").write_text(text.replace("s77", "s12"))
    (tmp_path / "edited").write_text(text.replace("2, 9", "2, 8"))
    assert [cli("diff", tmp_path / "old", tmp_path / new).code for new in ("renamed", "edited")] == [0, 1]
