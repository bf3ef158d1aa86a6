"""Machine code is compared by data flow: other registers are no change, and other wiring always is."""

import re
from random import Random

import pytest

from tests.diff.samples import compare, sample
from tests.helpers import DATA, opened, text_at

LOOP = """\
Function:k
--:-:-:-:1\tMOV R2, c[0x0][0x160];
--:-:-:-:1\tMOV R3, c[0x0][0x164];
--:-:-:-:1\tMOV R0, RZ;
--:-:0:-:1\tLDG.E.64 R4, [R2.64];
01:-:-:-:1\tFADD R0, R0, -R4;
--:-:-:-:1\tFSETP.GT.AND P0, PT, R0, R5, PT;
--:-:-:-:5\t@P0 BRA 0x30;
--:-:-:-:1\tSTG.E [R2.64], R0;
--:-:-:-:1\tEXIT;
"""


def real(dialect):
    if dialect == "sass":
        return sample("sass").content
    return text_at(opened(DATA / "triton" / "attention_gfx942.ndjson.gz"), "198b8415/amdgcn").content


def reallocated(text):
    """Move registers up by 8, which keeps neighbours together. AMD's first ones hold arguments."""

    def shift(register):
        return re.sub(r"\d+", lambda number: str(int(number[0]) + 8), register[0])

    return re.sub(r"(?<![\w.$])(?:R\d+\b|v\[?(?:3[2-9]|[4-9]\d)(?::\d+\]|\b))", shift, text)


def test_other_registers_are_no_change():
    assert compare(LOOP, reallocated(LOOP), "sass").status == "cosmetic"


@pytest.mark.parametrize(
    "old,new",
    [
        ("R0, -R4", "R4, -R0"),
        ("R0, R5, PT", "R0, R4, PT"),
        ("MOV R3,", "MOV R7,"),
        ("BRA 0x30", "BRA 0x40"),
        ("@P0", "@!P0"),
        ("01:-", "--:-"),
    ],
)
def test_other_wiring_is_a_change_whatever_the_registers(old, new):
    assert compare(LOOP, reallocated(LOOP.replace(old, new)), "sass").status == "changed"


def test_an_added_instruction_marks_neither_shifted_addresses_nor_other_stalls():
    edited = LOOP.replace("Function:k\n", "Function:k\n--:-:-:-:1\tNOP;\n").replace("0x30", "0x40")
    diff = compare(LOOP, reallocated(edited.replace(":-:5", ":Y:6")), "sass").diff
    assert diff.added_lines == [2]
    assert diff.removed_lines == []


@pytest.mark.parametrize("dialect", ["sass", "amdgcn"])
def test_a_real_kernel_with_other_registers_has_few_marked_lines(dialect):
    text = real(dialect)
    moved = reallocated(text)
    differing = sum(a != b for a, b in zip(text.split("\n"), moved.split("\n"), strict=True))
    assert len(compare(text, moved, dialect).diff.added_lines) < differing / 40


@pytest.mark.parametrize("dialect", ["sass", "amdgcn"])
def test_no_edit_of_one_register_is_hidden(dialect):
    text = real(dialect)
    code = (line for line in re.finditer(r"(?m)^\s+(?:/\*\w{4}\*/|[vs]_|ds_|buffer_).*", text))
    places = [
        line.start() + number.start()
        for line in code
        for number in re.finditer(r"(?:(?<=[ \[]R)|(?<= v))\d\d\b", line[0])
    ]
    random = Random(7)
    for place in random.sample(places, 8):
        other = random.choice([number for number in range(10, 99) if number != int(text[place : place + 2])])
        assert compare(text, f"{text[:place]}{other}{text[place + 2 :]}", dialect).status == "changed"
