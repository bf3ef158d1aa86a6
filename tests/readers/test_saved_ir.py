"""IR as people save it: amid other output, as numbered files, in git."""

import os
import subprocess
import sys
from itertools import permutations
from textwrap import indent

import pytest

from irlens_tui.workspace.recognise import is_one_text
from tests.helpers import CORPUS, DATA, DEMO, cli, needs_corpus, read_bytes, records, unpack

TEXTS = {
    "hlo": "HloModule m\nENTRY main {\n  a = f32[4] parameter(0)\n  ROOT NAME = f32[4] OP(a)\n}\n",
    "mlir": "module {\n  func.func @f(%a: f32) {\n    %NAME = math.OP %a : f32\n    return\n  }\n}\n",
    "llvm": "define i32 @f(i32 %a) {\n  %NAME = OP i32 %a, 1\n  ret i32 %NAME\n}\n\n!0 = !{}\n",
    "jaxpr": "{ lambda ; a:f32[4]. let\n    NAME:f32[4] = OP a\n  in (NAME,) }\n",
    "fx": "def forward(self, a):\n    NAME = torch.ops.aten.OP.default(a)\n    return NAME\n",
}
OPS = {
    "hlo": "  %NAME = f32[4]{0} OP(%a)\n  %z = f32[4]{0} add(%NAME, %b)",
    "mlir": "  %NAME = math.OP %a : f32\n  tt.store %p, %NAME : f32",
    "llvm": "  %NAME = OP i32 %a, 1\n  store i32 %NAME, ptr %p",
    "jaxpr": "    NAME:f32[4] = OP a\n    z:f32[4] = add NAME b",
    "fx": "    NAME = torch.ops.aten.OP.default(a)\n    z = torch.ops.aten.add.Tensor(NAME, b)",
}
TRACEBACK = 'Traceback (most recent call last):\n  File "x.py", line 3, in <module>\n    y = f(x)\nError: '


def saved(folder, name, text, op="abs", value="n"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text.replace("NAME", value).replace("OP", op))
    return folder / name


def verdicts(folder, text):
    old = saved(folder, "old", text)
    renamed = saved(folder, "renamed", text, value="k")
    edited = saved(folder, "edited", text, op="exp")
    assert cli("ls", old).code == 0
    return cli("diff", old, renamed).code, records("diff", old, edited)[0]["added_lines"]


@pytest.mark.parametrize("dialect", TEXTS)
@pytest.mark.parametrize(
    "form",
    [
        lambda text: "WARNING: no GPU for NAME\nstep 1\n" + text,
        lambda text: text + "done with NAME",
        lambda text: text + TRACEBACK + "NAME\n",
        lambda text: indent(text, "    "),
        lambda text: "It gives:\n```\n" + indent(text, "\t") + "```\n",
        lambda text: indent("starting\n" + text, "12:00:01 "),
    ],
)
def test_ir_amid_other_output(tmp_path, dialect, form):
    text = form(TEXTS[dialect])
    assert verdicts(tmp_path, text) == (0, [text[: text.index("OP")].count("\n") + 1])


@pytest.mark.parametrize("dialect", OPS)
def test_a_few_ops(tmp_path, dialect):
    assert verdicts(tmp_path, OPS[dialect]) == (0, [1])
    assert verdicts(tmp_path, f"It gives this:\n```\n{OPS[dialect]}\n```\n") == (0, [3])
    longer = OPS[dialect] + "\n" + OPS[dialect].split("\n")[0].replace("NAME", "w")
    assert cli("diff", tmp_path / "old", saved(tmp_path, "longer", longer)).code == 1


@pytest.mark.parametrize("dialect", TEXTS)
def test_a_second_module_is_not_taken_for_output(tmp_path, dialect):
    text = f"start\n{TEXTS[dialect].replace('OP', 'abs')}between\n{TEXTS[dialect]}end\n"
    assert cli("diff", saved(tmp_path, "a", text), saved(tmp_path, "b", text, op="exp")).code == 1


@pytest.mark.parametrize("dialect,rest", [("llvm", "warning\n@g = global i32 OP"), ("mlir", "my.OP 3")])
def test_ir_after_the_last_function_is_compared(tmp_path, dialect, rest):
    text = f"{TEXTS[dialect].replace('OP', 'abs')}{rest}\n"
    assert cli("diff", saved(tmp_path, "a", text), saved(tmp_path, "b", text, op="exp")).code == 1


def test_the_raw_diff_keeps_the_output(tmp_path):
    old, new = (saved(tmp_path, name, f"{name}\n{TEXTS['hlo']}") for name in ("one", "two"))
    assert "-one\n+two\n" in cli("diff", old, new, "--raw").out


@pytest.mark.parametrize(
    "name,text",
    [
        ("notes.md", "Try:\n" + TEXTS["hlo"]),
        ("script", 'TEXT = """\n' + TEXTS["mlir"] + '"""\n'),
        (
            "model",
            "import torch\nx = 1\nclass Net(nn.Module):\n    def forward(self, x):\n        return x\n",
        ),
        ("job.log", "loading\nmodule load cuda\nloss = 0.5\n"),
    ],
)
def test_source_and_logs_are_no_ir(tmp_path, name, text):
    assert cli("ls", saved(tmp_path, name, text)).code == 2


def pipeline(folder, *names):
    for name in names:
        saved(folder, name, TEXTS["mlir"], op="exp" if "lower" in name or "last" in name else "abs")
    return folder


@pytest.mark.parametrize("form", ["{}_{}.mlir", "{:03}-{}.txt", "resnet50.{}.{}.mlir", "v2_pass{}_{}.ir"])
def test_numbered_files_are_a_pipeline(tmp_path, form):
    pipeline(tmp_path, *(form.format(*step) for step in enumerate(["input", "cse", "lower", "last"], 8)))
    rows = records("ls", tmp_path, "--changes")
    assert [(row["name"], row["status"]) for row in rows[1:]] == [
        ("cse", "same"),
        ("lower", "changed"),
        ("last", "same"),
    ]
    assert [row["id"] for row in records("blame", tmp_path, "--find", "exp")] == [form.format(10, "lower")]


def test_an_inserted_pass_is_the_only_difference_between_runs(tmp_path):
    old = pipeline(tmp_path / "old", "0_input.mlir", "1_lower.mlir")
    new = pipeline(tmp_path / "new", "0_input.mlir", "1_cse.mlir", "2_lower.mlir")
    assert [row["status"] for row in records("diff", old, new)] == ["same", "added", "same"]


@pytest.mark.parametrize(
    "names",
    [
        ("mm_f16.mlir", "mm_f32.mlir"),
        ("jax_ir0001_f.mlir", "jax_ir0002_g.mlir"),
        ("test1.mlir", "test2.mlir"),
    ],
)
def test_not_every_number_is_a_step(tmp_path, names):
    assert [row["base"] for row in records("ls", pipeline(tmp_path, *names))] == [None, None]


@pytest.mark.parametrize(("functions", "is_pipeline"), [("fgh", False), ("ffg", True)])
@pytest.mark.parametrize("form", ["kernel{}.mlir", "0{}_title.mlir"])
def test_numbered_files_that_share_no_symbol_are_no_pipeline(tmp_path, form, functions, is_pipeline):
    for number, name in enumerate(functions):
        (tmp_path / form.format(number)).write_text(f"func.func @{name}() {{\n  return\n}}\n")
    assert any(row["base"] for row in records("ls", tmp_path)) == is_pipeline


def test_a_file_for_each_dump_is_one_log(tmp_path):
    for number, when, op in [
        (9, "Before", "add"),
        (9, "After", "sub"),
        (10, "Before", "sub"),
        (10, "After", "sub"),
    ]:
        header = f"; *** IR Dump {when} P{number}Pass on f ***\n"
        name = f"{number}-209bcbd71f3c566b-function-b29e16fe85ab67a0-P{number}Pass-{when.lower()}.ll"
        saved(tmp_path, name, header + TEXTS["llvm"].partition("\n\n")[0] + "\n", op)
    steps = [row for row in records("ls", tmp_path, "--changes") if row["kind"] == "step"]
    assert [(row["name"], row["status"]) for row in steps] == [("P9Pass", "changed"), ("P10Pass", "same")]


def test_emitter_files_stand_under_their_kernel():
    rows = records("ls", DATA / "xla" / "emitters.tar.xz")
    kernel = "module_0000.jit_scale/codegen/broadcast_multiply_fusion_kernel_module"
    assert [row["id"] for row in rows if row["parent"] is None] == ["module_0000.jit_scale"]
    assert [row["name"] for row in rows if row["parent"] == kernel] == [
        "pre-optimization",
        "mlir-passes",
        "post-optimization",
        "post-lowering",
        "ir-no-opt",
        "ir-with-opt",
    ]


@needs_corpus
def test_the_triton_fusions_of_a_gpu_dump_join_their_kernels(tmp_path):
    folder = unpack(CORPUS / "fresh" / "xla_gpu" / "dumps.tar.xz", tmp_path) / "emitters"
    rows = records("ls", folder)
    assert all(row["id"].startswith("module_") for row in rows)
    names = [row["name"] for row in rows if (row["parent"] or "").endswith("/codegen/gemm_fusion_dot_20")]
    assert names[:3] + names[-2:] == ["hlo", "canonicalize-cse", "xtile-to-triton", "ir-with-opt", "ptx"]


def test_gluon_comes_before_ttgir(tmp_path):
    for stage in ("glir", "ttgir"):
        saved(tmp_path, f"k.{stage}", TEXTS["mlir"])
    assert records("ls", tmp_path)[-1]["base"] == "k/kernel/glir"


def test_tritons_hidden_folder_is_read_and_others_are_named(tmp_path):
    for folder in (".triton", ".cache", ".git"):
        saved(tmp_path, f"{folder}/{folder[1:]}.hlo", TEXTS["hlo"])
    result = cli("ls", tmp_path, "--json")
    assert [row["id"] for row in result.records] == ["triton.hlo"]
    assert f"1 hidden folder skipped; name one to open it: {tmp_path}/.cache" in result.err


def test_an_empty_folder_names_the_variables(tmp_path):
    result = cli("ls", tmp_path)
    assert (result.code, "TRITON_ALWAYS_COMPILE=1" in result.err) == (2, True)


def test_only_lone_texts_open_as_two_sides(tmp_path):
    assert is_one_text(str(saved(tmp_path, "a.hlo", TEXTS["hlo"])))
    assert not is_one_text(str(DATA / "xla" / "emitters.tar.xz"))
    assert not is_one_text(
        str(saved(tmp_path, "log", "// -----// IR Dump After A (a) //----- //\n" + TEXTS["mlir"]))
    )


def test_dev_null_is_an_empty_side(tmp_path):
    path = saved(tmp_path, "a.hlo", TEXTS["hlo"])
    assert [(row["status"], row["added"]) for row in records("diff", os.devnull, path)] == [("added", 5)]
    assert [(row["status"], row["removed"]) for row in records("diff", path, os.devnull)] == [("removed", 5)]


def test_git_gets_through_every_kind_of_change(tmp_path):
    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        return subprocess.run(["git", *identity, *arguments], cwd=tmp_path, check=True, capture_output=True)

    git("init")
    git("config", "diff.ir.command", f"'{sys.executable}' -m irlens_tui git-diff")
    (tmp_path / ".gitattributes").write_text("*.hlo diff=ir\n")
    for name in ("-edited.hlo", "renumbered.hlo", "gone.hlo", "binary.hlo"):
        saved(tmp_path, name, TEXTS["hlo"])
    git("add", ".")
    git("commit", "-m", "first")
    saved(tmp_path, "-edited.hlo", TEXTS["hlo"], op="exp")
    saved(tmp_path, "renumbered.hlo", TEXTS["hlo"], value="k")
    (tmp_path / "gone.hlo").unlink()
    (tmp_path / "binary.hlo").write_bytes(b"\0\1\2")
    out = git("diff").stdout.decode()
    for part in ("+++ b/-edited.hlo", "exp(a)", "--- a/gone.hlo", "b/binary.hlo is not compared"):
        assert part in out
    assert "# a/renumbered.hlo → b/renumbered.hlo: " in out


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.99])
@pytest.mark.parametrize(
    "sample",
    [DEMO / "triton/matmul_fused.ndjson.gz", min(DEMO.glob("torch/*.gz")), DATA / "ir/ppermute.hlo.gz"],
)
def test_a_run_of_nul_bytes_never_passes_a_check(tmp_path, sample, share):
    data = read_bytes(sample)
    at = int(share * len(data))
    (tmp_path / "lost").write_bytes(data[:at] + bytes(20) + data[at + 20 :])
    result = cli("diff", sample, tmp_path / "lost", "--stat")
    assert (result.code != 0, "run of NUL bytes" in result.err) == (True, True)


@pytest.mark.parametrize("output", ["", "compiling\n"])
@pytest.mark.parametrize(
    "outer",
    [
        'hal.executable public @e {\n  hal.executable.variant @v target(<{cpu = "OP"}>) {\nINNER  }\n}\n',
        'gpu.module @kernels [#nvvm.target<chip = "OP">] {\nINNER}\n',
        '"test.wrapper"() <{mode = "OP"}> ({\nINNER}) : () -> ()\n',
    ],
)
def test_the_op_around_a_module_is_compared(tmp_path, outer, output):
    text = output + outer.replace("INNER", indent(TEXTS["mlir"].replace("OP", "abs"), "    "))
    assert verdicts(tmp_path, text) == (0, [text[: text.index("OP")].count("\n") + 1])


@pytest.mark.parametrize("first,second", list(permutations(TEXTS, 2)))
def test_a_text_in_another_language_is_not_taken_for_output(tmp_path, first, second):
    text = f"start\n{TEXTS[first].replace('OP', 'abs')}then\n{TEXTS[second]}"
    assert cli("diff", saved(tmp_path, "old", text), saved(tmp_path, "new", text, op="exp")).code != 0


CUOBJDUMP = """
\tcode for sm_90a
\t\tFunction : scale
\t.headerflags\t@"EF_CUDA_SM90"
        /*0000*/                   OP R1, c[0x0][0x28] ;                  /* 0x00000a00ff017b82 */
                                                                           /* 0x000fe20000000800 */
\t\t..........
"""
NVDISASM = """\t.target\tsm_90a

\t.elftype\t@"ET_EXEC"
\t.section\t.nv_debug_line_sass,"",@progbits
        /*0000*/ \t.byte\tNAME
\t.section\t.text.scale,"ax",@progbits
scale:
        /*0000*/                   OP R1, c[0x0][0x28] ;
"""


@pytest.mark.parametrize(
    "text", [CUOBJDUMP, "\nFatbin elf code:\n====\narch = sm_90a\n" + CUOBJDUMP, NVDISASM]
)
def test_a_disassembly_opens_as_sass(tmp_path, text):
    assert verdicts(tmp_path, text) == (0, [text[: text.index("OP")].count("\n") + 1])
    assert records("diff", tmp_path / "old", tmp_path / "edited")[0]["ops"] == {"abs": [1, 0], "exp": [0, 1]}
