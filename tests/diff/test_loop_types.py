"""The types that an MLIR loop carries are types, and what follows them is not."""

from irlens_tui.diff.result import Change
from tests.diff.samples import compare


def loop(size, attributes=""):
    return f"""func.func @f(%n: i32, %x: tensor<{size}xf32>) {{
  %r = scf.for %i = %n to %n step %n iter_args(%a = %x) -> (tensor<{size}xf32>)  : i32 {{
    scf.yield %a : tensor<{size}xf32>
  }} {attributes}
  return
}}
"""


def changes(old, new):
    return {row.change for row in compare(old, new, "mlir").diff.changes}


def test_a_loop_that_carries_another_type_changed_only_in_type():
    assert changes(loop(512), loop(1024)) == {Change.TYPE}


def test_a_loops_attribute_is_no_type():
    assert Change.ATTRIBUTE in changes(loop(512, "{stages = 2}"), loop(1024, "{stages = 3}"))
