"""Which definition each use of a name is tied to."""

import pytest

from irlens_tui.dialects import named
from irlens_tui.ir.builder import Builder
from irlens_tui.ir.parsed import Statement


def sources(*steps):
    """Build statements like "x = a b", with "{" and "}" for scopes. List the statements that each reads."""
    builder = Builder()
    for step in steps:
        if step == "{":
            builder.open_scope()
        elif step == "}":
            builder.close_scope()
        else:
            defs, _, uses = step.partition("=")
            builder.add(Statement(0, step, "op", defs=defs.split(), uses=uses.split()))
    parsed = builder.finish()
    return [[parsed.owner[value] for value in statement.operands] for statement in parsed.statements]


def test_a_name_means_its_latest_definition():
    assert sources("x =", "= x", "x = x", "= x") == [[], [0], [0], [2]]


def test_a_name_that_is_used_before_its_definition_means_the_first_one():
    assert sources("= x", "x =", "x =") == [[1], [], []]


def test_an_inner_name_hides_an_outer_one_until_its_scope_closes():
    assert sources("x =", "{", "x =", "= x", "}", "= x") == [[], [], [1], [0]]


def test_sibling_scopes_do_not_see_each_other():
    assert sources("{", "x =", "}", "{", "= x", "}") == [[], []]


@pytest.mark.parametrize(
    ("line", "uses"),
    [
        ("%2 = arith.addi %0, %1 : i32", ["%0", "%1"]),
        ("%2 = arith.addi %1, %1 : i32", ["%1", "%1"]),
        ('%2 = test.print %1 {format = "%0"} : i32', ["%1"]),
        ("%2 = arith.addi %1, %1 : i32 // not %0", ["%1", "%1"]),
        ("%2 = test.apply #map(%1), %0 : i32", ["#map", "%1", "%0"]),
    ],
)
def test_mlir_lines_of_one_form_keep_their_own_names(line, uses):
    constants = [f"%{number} = arith.constant 1 : i32" for number in range(2)]
    text = ["#map = affine_map<(d0) -> (d0)>", *constants, line.replace("%2", "%9"), line]
    last = named("mlir").parse(text).statements[-1]
    assert (list(last.defs), list(last.uses)) == (["%2"], uses)
