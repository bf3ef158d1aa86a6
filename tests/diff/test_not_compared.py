"""What was not compared is never passed in silence."""

import pytest

from tests.diff.samples import compare, sample
from tests.helpers import cli

NEGATE = "\nmain {\n  a = f32[4] parameter(0)\n  ROOT n = f32[4] negate(a)\n}\n"
ABS = "\nouter {\n  b = f32[4] parameter(0)\n  ROOT e = f32[4] abs(b)\n}\n"


@pytest.fixture
def diff(tmp_path):
    def run(old, new, suffix=".txt"):
        paths = [tmp_path / f"{name}{suffix}" for name in ("old", "new")]
        for path, text in zip(paths, (old, new), strict=True):
            path.write_text(text)
        return cli("diff", *paths, "--json")

    return run


def fx_graph(node):
    return f"class G(torch.nn.Module):\n    def forward(self):\n        {node}\n        return (w,)\n"


def first_lines(count):
    return "".join(sample("ppermute.hlo").content.splitlines(keepends=True)[:count])


@pytest.mark.parametrize("old,new", [(None, 192), (None, 150), (260, 150)])
def test_a_new_text_that_stops_short_is_not_compared(diff, old, new):
    result = diff(first_lines(old), first_lines(new))
    assert (result.code, result.records[0]["status"]) == (2, "unknown")


@pytest.mark.parametrize("header", ["", ", entry_computation_layout={(f32[4]{0})->f32[4]{0}}"])
def test_without_entry_the_last_computation_is_the_entry(header):
    module = f"HloModule m{header}\n"
    assert compare(module + NEGATE, module + NEGATE + ABS, "hlo").status == "changed"
    assert compare(module + ABS + NEGATE, module + NEGATE + ABS, "hlo").status == "changed"
    assert compare(module + NEGATE, module + NEGATE.replace("main", "ENTRY main"), "hlo").status == "cosmetic"


@pytest.mark.parametrize(
    "text,flag",
    [
        ("HloModule m\nENTRY e {\n  ROOT c = f32[16] constant({...})\n}\n", "--xla_dump_large_constants"),
        ("module {\n  %c = arith.constant dense_resource<__elided__> : tensor<16xf32>\n}\n", "--mlir-elide"),
    ],
)
def test_elided_constants_give_a_warning_that_names_the_flag(diff, text, flag):
    result = diff(text, text)
    assert result.code == 0
    assert flag in result.err


def test_a_line_diff_says_so():
    assert "line by line" in compare("a\n", "b\n", "text").warnings[0]


def test_a_run_of_nul_bytes_is_damage(diff):
    ptx = sample("ptx").content
    assert diff(ptx, ptx + "\0").code == 0
    result = diff(ptx, ptx + "\0" * 512)
    assert result.code == 2
    assert "NUL bytes" in result.err


def test_a_module_that_a_person_wrote_is_python(diff):
    old = "class Net(torch.nn.Module):\n    def forward(self, x):\n        while x:\n            x = f(x)\n"
    assert diff(old, old.replace("Net", "Model"), ".py").records[0]["added_lines"] == [1]


@pytest.mark.parametrize(
    "text,suffix,named",
    [
        (fx_graph("w = self._tensor_constant0"), ".py", "_tensor_constant0"),
        (fx_graph("w = self._frozen_param3"), ".py", "_tensor_constant0"),
        (fx_graph("w = triton_kernel_wrapper(kernel_idx = 0, constant_args_idx = 1)"), ".py", "constexpr"),
        (
            "graph():\n    %w : [num_users=1] = get_attr[target=_tensor_constant0]\n    return w\n",
            ".txt",
            "print",
        ),
        (
            "import torch\n_frozen_param0 = None  # device(type='cpu') torch.float32\n",
            ".py",
            "_frozen_param0",
        ),
        (
            "module {\n  %c = arith.constant dense_resource<w> : tensor<16xf32>\n}\n",
            ".mlir",
            "dense_resource",
        ),
    ],
)
def test_every_kind_of_unprinted_constant_gives_a_warning(diff, text, suffix, named):
    result = diff(text, text, suffix)
    assert result.code == 0
    assert named in result.err


def test_a_resource_that_is_printed_gives_no_warning():
    text = (
        "module {\n  %c = arith.constant dense_resource<w> : tensor<1xf32>\n}\n"
        '{-#\n  dialect_resources: {\n    builtin: {\n      w: "0x0400000000000000"\n    }\n  }\n#-}\n'
    )
    assert compare(text, text, "mlir").warnings == ()
    assert compare(text, text.replace("0x04000000", "0x04000001"), "mlir").status == "changed"


@pytest.mark.parametrize("after", ["", "All done.\n"])
def test_a_label_in_the_last_function_is_no_output_of_the_program(diff, after):
    function = "define i32 @{}() {{\nentry:\n  ret i32 {}\n}}\n"
    old, new = (function.format("f", 1) + function.format("main", value) + after for value in (1, 2))
    assert diff(old, new, ".ll").code == 1
