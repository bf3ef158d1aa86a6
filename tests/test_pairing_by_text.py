"""Kernels and dump files whose numbers shift between two runs."""

from irlens_tui.workspace.ids import find
from irlens_tui.workspace.pairing import pair_children
from tests.helpers import opened, records
from tests.readers.torch_samples import record


def kernel(name, *ops):
    body = "".join(f"    x = tl.{op}(x)\n" for op in ("load", "to", *ops, "store"))
    return f"{name} = async_compile.triton('{name}', '''\ndef {name}(x):\n{body}''')\n"


def kernel_pairs(tmp_path, old, new):
    for name, kernels in (("old", old), ("new", new)):
        (tmp_path / name).write_text(record("inductor_output_code", "".join(kernels)))
    sides = (find(opened(tmp_path / name), "0_0/kernels").children for name in ("old", "new"))
    return {tuple(entry and entry.node.name for entry in pair) for pair in pair_children(*sides)}


def test_renumbered_kernels_pair_by_content_before_name(tmp_path):
    old = [kernel("k_0", "sin"), kernel("k_1", "cos")]
    new = [kernel("k_0", "abs"), kernel("k_1", "sin"), kernel("k_2", "cos")]
    assert kernel_pairs(tmp_path, old, new) == {(None, "k_0"), ("k_0", "k_1"), ("k_1", "k_2")}


def test_an_edited_kernel_pairs_with_the_most_alike(tmp_path):
    old = [kernel("k_0", "sin", "cos", "tan")]
    new = [kernel("k_0", "abs"), kernel("k_1", "sin", "cos", "exp")]
    assert kernel_pairs(tmp_path, old, new) == {(None, "k_0"), ("k_0", "k_1")}


def test_a_kernel_that_an_edit_renamed_pairs_only_if_it_is_alike(tmp_path):
    old = [kernel("sin_0", "sin"), kernel("sum_1", *"abcdefgh")]
    new = [kernel("abs_sin_0", "abs", "sin"), kernel("max_1", *"stuvwxyz")]
    assert kernel_pairs(tmp_path, old, new) == {("sin_0", "abs_sin_0"), ("sum_1", None), (None, "max_1")}


def test_jax_dumps_pair_whatever_their_numbers(tmp_path):
    runs = {"old": [("f", "sine"), ("f", "tanh")], "new": [("g", "sine"), ("f", "tanh"), ("f", "cosine")]}
    for run, functions in runs.items():
        (tmp_path / run).mkdir()
        for number, (name, op) in enumerate(functions):
            text = f"module @jit_{name} {{\n  %0 = stablehlo.{op} %arg0 : tensor<f32>\n}}\n"
            (tmp_path / run / f"jax_ir000{number}_jit_{name}_compile.mlir").write_text(text)
    rows = records("diff", tmp_path / "old", tmp_path / "new")
    assert [row["status"] for row in rows] == ["added", "same", "changed"]


def test_xla_modules_of_one_name_pair_by_what_they_compute(tmp_path):
    for run, ops in (("old", ["sine", "cosine"]), ("new", ["abs", "sine", "cosine"])):
        (tmp_path / run).mkdir()
        for number, op in enumerate(ops):
            body = f"  x = f32[] parameter(0)\n  ROOT r = f32[] {op}(x)\n"
            file = tmp_path / run / f"module_{number:04}.jit__lambda.before_optimizations.txt"
            file.write_text(f"HloModule jit__lambda\n\nENTRY e {{\n{body}}}\n")
    rows = records("diff", tmp_path / "old", tmp_path / "new")
    assert [row["status"] for row in rows] == ["added", "same", "same"]
