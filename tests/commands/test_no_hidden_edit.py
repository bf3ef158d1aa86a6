"""Edit one op anywhere in a producer's output, and check that `diff` against the original does not pass.

IRLENS_EDIT_SEED and IRLENS_EDITS choose other edits and more of them.
"""

import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.helpers import DATA, cli, read_bytes, unpack

SEED = os.environ.get("IRLENS_EDIT_SEED", "0")
EDITS = int(os.environ.get("IRLENS_EDITS", "3"))

HLO = rb"[\]})] (add|multiply|subtract|dot|broadcast|reduce|tanh)\("
MLIR = rb"= \"?(?:arith|tt|math|stablehlo|llvm|func)\.(\w+)"
LLVM = rb"%[\w.]+ = (add|mul|fadd|fmul|shl|icmp|load|getelementptr) "
PTX = rb"(?:\t|\\t)(add|mul|mov|ld|st|shl)\.[a-z]"
JAXPR = rb"\] = ([a-z_]+)[ \[]"
FX = rb"\" = torch\.ops\.aten\.(\w+)\."
WRAPPER = rb"(?:extern_kernels\.|= empty_strided_)(\w+)\("
KERNEL = rb"tmp\d+ = (?:[\w:<>]*::|tl\.|tmp\d+\.)(\w+)\("
NVFUSER = rb"= (reduction|broadcast|expf?)\("
SASS = rb"\b(IMAD|LDG|STG|FADD)[. ]"
ANY_OP = re.compile(b"|".join((HLO, MLIR, LLVM, PTX, SASS, JAXPR, FX, WRAPPER, KERNEL, NVFUSER)))
REPORT = re.compile("buffer-assignment")
"""A file that quotes ops, and is known not to be compared."""

SAMPLES = [
    "ir/fused.hlo.gz",
    "ir/stablehlo.mlir.gz",
    "ir/aot_forward.fx.gz",
    "jaxpr/old.jaxpr",
    "mlir/kernel",
    "mlir/plain_tree",
    "mlir/nested_after.log",
    "mlir/nested_before.log",
    "mlir/nested_both.log",
    "mlir/plain_change.log",
    "mlir/filtered_softmax.log.gz",
    "mlir/softmax_sm90_triton331.log.gz",
    "mlir/opt14_O2_after.log.gz",
    "mlir/opt14_O2_both.log.gz",
    "mlir/opt14_before.log.gz",
    "mlir/opt22_unnamed_both.log.gz",
    "mlir/llc14.log.gz",
    "triton/norm_before.ndjson.gz",
    "triton/specialised_cache.tar.xz",
    "xla/dump_to_stdout.log.gz",
    "xla/tanh_layers.tar.xz",
    "xla/emitters.tar.xz",
    "xla/gpu_kernels.tar.xz",
    "xla/loop_jax0.12.1.tar.xz",
    "torch/logs_mlp.log.gz",
    "torch/odd_cases.log.gz",
    "torch/inductor_cache.tar.xz",
    "torch/tlparse_mlp.tar.xz",
    "torch/torch_compile_debug.tar.xz",
    "torch/vllm_debug_dump.tar.xz",
    "nvfuser/segments.log.gz",
    "nvfuser/folders.tar.xz",
]


def lay_out(sample, folder):
    """Put the sample's files into a new folder, uncompressed."""
    if sample.is_dir():
        shutil.copytree(sample, folder)
    elif sample.name.endswith(".tar.xz"):
        unpack(sample, folder)
    else:
        folder.mkdir()
        (folder / sample.name.removesuffix(".gz")).write_bytes(read_bytes(sample))
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())


def diff_in_form(form, old, new, files):
    """Give `diff` the two folders' content in this form, and return its exit code."""
    if form in ("file", "pipe") and len(files) == 1:
        old = old / files[0]
        new = new / files[0]
    elif form != "folder":
        new = Path(shutil.make_archive(new, "tar", new))
    if form != "pipe":
        return cli("diff", old, new, "--stat").code
    with subprocess.Popen(["cat", new], stdout=subprocess.PIPE) as writer:
        return cli("diff", old, f"/dev/fd/{writer.stdout.fileno()}", "--stat").code


@pytest.mark.parametrize("sample", SAMPLES)
def test_an_edited_op_never_passes(tmp_path, sample):
    old = tmp_path / "old"
    new = tmp_path / "new"
    files = lay_out(DATA / sample, old)
    shutil.copytree(old, new)
    forms = ["folder", "archive", "pipe"]
    if len(files) == 1:
        forms.append("file")
    choices = random.Random(f"{SEED} {sample}")
    assert diff_in_form(choices.choice(forms), old, new, files) == 0

    programs = [file for file in files if not REPORT.search(file.name)]
    ops = {file: list(ANY_OP.finditer((old / file).read_bytes())) for file in programs}
    files_with_ops = [file for file in ops if ops[file]]
    hidden = []
    for form in choices.choices(forms, k=EDITS):
        file = choices.choice(files_with_ops)
        op = choices.choice(ops[file])
        data = op.string
        end = op.end(op.lastindex)
        (new / file).write_bytes(data[:end] + b"x" + data[end:])
        if diff_in_form(form, old, new, files) == 0:
            line = data.count(b"\n", 0, end) + 1
            hidden.append(f"{file}:{line}: {op[0].decode()} in a {form}")
        (new / file).write_bytes(data)
    assert not hidden, "\n".join(hidden)
