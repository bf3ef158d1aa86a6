"""An edit marks itself, and not what merely stands near it."""

import pytest

from tests.diff.samples import compare


def counts(old, new, dialect):
    return compare(old, new, dialect).counts[1:4]


def test_a_rewritten_private_function_is_its_own_partner():
    function = "define internal i32 @sq(i32 %0) {{\n  {}\n}}\n"
    old = function.format("call void @a()\n  unreachable")
    new = function.format("ret i32 %0")
    assert counts(old, new, "llvm") == (1, 2, 0)


def test_many_equal_computations_with_one_edit_each():
    def module(body):
        twins = "".join(f"c{n} {{\n  p = f32[] parameter(0)\n{body}}}\n" for n in range(40))
        return f"HloModule m\n{twins}ENTRY e {{\n  ROOT z = f32[] constant(0)\n}}\n"

    old = module("  a = f32[] abs(p)\n  ROOT r = f32[] negate(a)\n")
    assert counts(old, module("  ROOT r = f32[] negate(p)\n"), "hlo") == (40, 80, 0)


def test_removing_the_first_mention_of_metadata_leaves_its_other_users():
    def function(*offsets):
        loads = "".join(f"  %v{n} = load i32, ptr @g{n}, !tbaa !5\n" for n in offsets)
        return f"define void @f() {{\n{loads}}}\n"

    assert counts(function(0, 1, 2), function(1, 2).replace("!5", "!3"), "llvm") == (0, 1, 0)


def test_reordered_constants_are_moves_and_not_edits():
    def function(order):
        constants = "".join(f"  %c{n} = arith.constant {n} : i32\n" for n in order)
        return f"func.func @f() {{\n{constants}  test.use %c0, %c1, %c2, %c3, %c4, %c5\n}}\n"

    assert counts(function(range(6)), function(reversed(range(6))), "mlir") == (0, 0, 5)


def test_a_body_that_gets_a_wrapper_is_not_marked():
    body = "".join(f"  test.op{n}\n" for n in range(9)) + "}\n"
    new = "func.func @f(%a: i32) {\n  call @_f()\n}\nfunc.func private @_f() {\n" + body
    assert counts("func.func @f() {\n" + body, new, "mlir") == (4, 1, 0)


@pytest.mark.parametrize("is_undone", [False, True])
def test_a_loop_body_that_is_fused_whole_is_still_that_loops_body(is_undone):
    def module(computations):
        entry = "ENTRY e {\n  x = f32[] parameter(0)\n  ROOT w = f32[] while(x), body=loop\n}\n"
        return f"HloModule m\n{computations}{entry}"

    plain = module("loop {\n  p = f32[] parameter(0)\n  ROOT a = f32[] abs(p)\n}\n")
    fused = module(
        "fused {\n  q = f32[] parameter(0)\n  ROOT b = f32[] abs(q)\n}\n"
        "loop {\n  p = f32[] parameter(0)\n  ROOT f = f32[] fusion(p), calls=fused\n}\n"
    )
    diff = (compare(fused, plain, "hlo") if is_undone else compare(plain, fused, "hlo")).diff
    marked = [diff.new.statements[line - 1].op for line in diff.added_lines]
    assert marked == (["abs"] if is_undone else ["", "parameter", "abs", "", "fusion"])
