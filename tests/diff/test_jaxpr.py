import re

import pytest

from irlens_tui.diff.comparison import compare_texts
from irlens_tui.model.text import Text
from tests.helpers import DATA, records

OLD = (DATA / "jaxpr" / "old.jaxpr").read_text()


def compared(old, new):
    return compare_texts(lambda: Text(old, "jaxpr"), lambda: Text(new, "jaxpr"))


def test_one_inserted_op_marks_it_and_its_users():
    (row,) = records("diff", DATA / "jaxpr" / "old.jaxpr", DATA / "jaxpr" / "new.jaxpr")
    assert row["ops"] == {"abs": [0, 1]}
    assert row["added"] == row["removed"] + 1 <= 6


def test_wrapping_is_noise():
    flat = "{ lambda ; a:f32[4] b:f32[4]. let c:f32[] = dot[x=1 y=(2,)] a b in (c, a) }\n"
    wrapped = """{ lambda ; z:f32[4]
    ba:f32[4]. let
    bb:f32[] = dot[
      x=1
      y=(2,)
    ] z
      ba  # m.py:3 (f)
  in (bb,
    z) }
"""
    assert compared(flat, wrapped).status == "cosmetic"


@pytest.mark.parametrize(
    "old,new",
    [
        ("sub z y", "sub y z"),
        ("] w b r", "] w r b"),
        ("length=3", "length=4"),
        ("in (k, m, h, l)", "in (h, m, k, l)"),
        ("<- cl[...]", "<- cm[...]"),
        ("fmt=a b {}", "fmt=b a {}"),
        ("max j 0.0", "max j 1.0"),
    ],
)
def test_an_edit_is_one_change(old, new):
    counts = compared(OLD, OLD.replace(old, new, 1)).counts
    assert (counts.status, counts.added, counts.removed) == ("changed", 1, 1)


def test_swapped_branches_are_a_change():
    swapped = re.sub(r"(?s)( +\{ lambda ; y:.*?\n)( +\{ lambda ; bb:.*?\}\n)", r"\2\1", OLD)
    assert compared(OLD, swapped).status == "changed"


def test_a_cut_jaxpr_is_not_compared():
    assert compared(OLD, OLD[: len(OLD) // 2]).damaged


@pytest.mark.parametrize("effects", ["", " : {  }"])
def test_a_jaxpr_printed_without_shapes_or_with_effects(effects):
    old = f"{{ lambda ; a. let b = sin a; c = sub b a in (c,){effects} }}\n"
    new = f"{{ lambda ; a. let b = abs a; c = sin b; d = sub c a in (d,){effects} }}\n"
    assert compared(old, new).diff.ops == {"abs": (0, 1)}
    assert compared(old, old.replace("b = ", "z = ").replace("sub b", "sub z")).status == "cosmetic"
    assert compared(old, old.replace("sub b a", "sub a b")).status == "changed"


def test_the_values_of_constants_are_said_to_be_unseen():
    closed = "{ lambda a:f32[4]; b:f32[4]. let c:f32[4] = mul b a in (c,) }\n"
    assert "their values are not compared" in compared(closed, closed).warnings[0]
    plain = closed.replace("a:f32[4]; ", "; a:f32[4] ")
    assert compared(plain, plain).warnings == ()


def test_a_functions_address_is_noise_but_its_name_is_not():
    old = "{ lambda ; a:f32[]. let b:f32[] = remat2[policy=<function dots at 0x7f01>] a in (b,) }\n"
    assert compared(old, old.replace("7f01", "7fe2")).status == "cosmetic"
    assert compared(old, old.replace("dots", "nothing")).status == "changed"
