"""`diff --summary`: the cause, the change and the effect of a difference between two runs."""

import json
import re
import shutil

import pytest

from irlens_tui.model.recording import MANIFEST_NAME, Manifest
from tests.helpers import DATA, cli

BEFORE, AFTER = (DATA / f"triton/norm_{side}.ndjson.gz" for side in ("before", "after"))
FIELDS = {"section", "kind", "name", "old", "new", "id", "file", "line", "text"}


def hlo(*ops, shape="f32[4]", header="HloModule m"):
    """Chain the ops. Each is an op's name, or that and its line in model.py."""
    lines = [f'  v0 = {shape} parameter(0), metadata={{op_name="x"}}']
    for at, op in enumerate(ops, 1):
        name, line = op if isinstance(op, tuple) else (op, at)
        root = "ROOT " if at == len(ops) else ""
        metadata = f'metadata={{source_file="/home/me/model.py" source_line={line}}}'
        lines.append(f"  {root}v{at} = {shape} {name}(v{at - 1}), {metadata}")
    return f"{header}\n\nENTRY e {{\n" + "\n".join(lines) + "\n}\n"


def dump(folder, first, passes=None, last=None, flags=None, **manifest):
    """Write an XLA dump. `passes` gives the text after each pass."""
    folder.mkdir()
    texts = {"before_optimizations": first, "0000.p.after_pipeline-start.before_x": first}
    for number, (name, text) in enumerate((passes or {}).items(), 1):
        texts[f"{number:04}.p.after_{name}.before_x"] = text
    texts["cpu_after_optimizations"] = last or list(texts.values())[-1]
    for step, text in texts.items():
        (folder / f"module_0000.m.{step}.txt").write_text(text)
    if flags is not None:
        (folder / "module_0000.m.debug_options").write_text(f'xla_dump_to: "{folder}"\n{flags}')
    if manifest:
        fields = {"command": ["python", "train.py"], "started": "2026-01-01T00:00:00+00:00", "exit_code": 0}
        (folder / MANIFEST_NAME).write_text(Manifest(**fields | manifest).to_json())
    return folder


def rows(old, new, section):
    return [row for row in cli("diff", old, new, "--summary", "--json").records if row["section"] == section]


def causes(old, new):
    return [(row["kind"], row["name"], row["old"], row["new"]) for row in rows(old, new, "cause")]


def test_an_edit_to_a_kernel_is_told_once():
    result = cli("diff", BEFORE, AFTER, "--summary")
    lines = result.out.splitlines()
    assert result.code == 1
    assert lines[0].startswith("Cause    norm.py:21 edited: y = x / tl.sqrt(mean_sq + eps) → inv = tl.rsqrt")
    assert lines[1].startswith("Change   first in ttir of rmsnorm_kernel")
    assert result.out.count("math.sqrt → math.rsqrt") == 1
    assert "carried through 3 later steps" in result.out
    assert "kernels 3; the code of 1 changed: rmsnorm_kernel" in result.out
    assert "unknown: measured time" in result.out


def test_every_row_has_the_fields_and_an_id_that_exists():
    records = cli("diff", BEFORE, AFTER, "--summary", "--json").records
    assert all(set(row) == FIELDS for row in records)
    (cause,) = [row for row in records if row["section"] == "cause"]
    assert (cause["kind"], cause["line"]) == ("source", 21)
    for step in {row["id"] for row in records if row["id"]}:
        assert cli("diff", AFTER, "--against", BEFORE, "--at", step, "--stat").code in (0, 1)


def test_a_run_has_no_cause_and_no_change_against_itself():
    result = cli("diff", AFTER, AFTER, "--summary", "--json")
    assert result.code == 0
    assert {row["section"] for row in result.records} == {"effect"}


def test_a_flag_is_a_cause_but_the_dump_folder_is_not(tmp_path):
    old = dump(tmp_path / "old", hlo("tanh"), flags="")
    new = dump(
        tmp_path / "new", hlo("tanh"), flags='xla_disable_hlo_passes: "a"\nxla_disable_hlo_passes: "b"\n'
    )
    assert causes(old, new) == [("setting", "xla_disable_hlo_passes", "default", "a,b")]


def test_a_run_that_recorded_no_flags_is_not_said_to_have_the_defaults(tmp_path):
    old = dump(tmp_path / "old", hlo("tanh"))
    new = dump(tmp_path / "new", hlo("sine"), flags="xla_cpu_enable_fast_math: true\n")
    assert causes(old, new) == []
    assert "`irlens-tui record` would keep" in cli("diff", old, new, "--summary").out


def test_a_flag_in_the_environment_and_in_the_dump_is_one_cause(tmp_path):
    old = dump(tmp_path / "old", hlo("tanh"), flags="", settings={"XLA_FLAGS": "--xla_a=1"})
    new = dump(
        tmp_path / "new", hlo("sine"), flags="xla_b: 2\n", settings={"XLA_FLAGS": "--xla_b=2 --xla_a=1"}
    )
    assert causes(old, new) == [("setting", "xla_b", "default", "2")]


def test_with_several_causes_none_is_said_to_have_done_it(tmp_path):
    old = dump(tmp_path / "old", hlo("tanh"), packages={"jax": "0.9.0"})
    new = dump(tmp_path / "new", hlo("tanh", shape="f32[8]"), packages={"jax": "0.10.0"})
    assert causes(old, new) == [("version", "jax", "0.9.0", "0.10.0"), ("input", "x", "f32[4]", "f32[8]")]
    assert "do not show which of them" in cli("diff", old, new, "--summary").out


def test_a_shape_that_an_edit_spells_out_is_no_second_cause(tmp_path):
    old = dump(tmp_path / "old", hlo("tanh"), sources={"/a/model.py": "import jax\nbatch = 4\n"})
    source = "import jax\n\n# Twice as many.\nbatch = 8\n"
    new = dump(tmp_path / "new", hlo("tanh", shape="f32[8]"), sources={"/b/model.py": source})
    assert causes(old, new) == [("source", "model.py:4", "batch = 4", "batch = 8")]


def test_the_command_is_the_cause_if_nothing_else_differs(tmp_path):
    old = dump(tmp_path / "old", hlo("tanh"), command=["python", "t.py", "--act", "tanh", "--out", "/tmp/a"])
    new = dump(tmp_path / "new", hlo("sine"), command=["python", "t.py", "--act", "sin", "--out", "/tmp/b"])
    assert causes(old, new) == [("setting", "command", "--act tanh", "--act sin")]


def test_a_failed_job_is_named(tmp_path):
    old = dump(tmp_path / "old", hlo("tanh"), exit_code=0)
    new = dump(tmp_path / "new", hlo("tanh"), exit_code=3)
    assert "the new job failed with exit code 3" in cli("diff", old, new, "--summary").out


def test_the_runs_do_not_part_at_a_pass_that_did_nothing(tmp_path):
    old = dump(tmp_path / "old", hlo("tanh", "abs"), dict.fromkeys(("cse", "dce"), hlo("tanh", "abs")))
    passes = {"cse": hlo("tanh", "abs"), "idle": hlo("tanh", "abs"), "fold": hlo("tanh"), "dce": hlo("tanh")}
    text = cli("diff", old, dump(tmp_path / "new", hlo("tanh", "abs"), passes), "--summary").out
    assert re.search(r"first in .*fold, which only the new run has\b", text)
    assert "abs removed" in text
    assert "idle" not in text


def test_a_later_step_is_listed_only_if_it_changes_another_line(tmp_path):
    ops = ["abs", "negate", "floor", "ceil"]
    same = {"a": hlo("tanh", *ops), "b": hlo("tanh", *ops)}
    other = {"a": hlo("sine", *ops), "b": hlo("sine", *ops[:-1], "sqrt")}
    old = dump(tmp_path / "old", hlo("tanh", *ops), same)
    new = dump(tmp_path / "new", hlo("sine", *ops), other)
    rewrites = [row for row in rows(old, new, "change") if row["kind"] == "rewrite"]
    assert [(row["name"], row["line"]) for row in rewrites] == [("tanh → sine", 1), ("ceil → sqrt", 5)]
    assert rewrites[1]["id"].endswith(".b")


def test_a_difference_that_a_pass_undoes_leaves_the_final_code_the_same(tmp_path):
    old = dump(tmp_path / "old", hlo("tanh"))
    new = dump(tmp_path / "new", hlo("tanh", "copy"), last=hlo("tanh"))
    result = cli("diff", old, new, "--summary")
    assert result.code == 1
    assert "Effect   the final code is the same" in result.out


def test_kernels_that_differ_count_although_the_last_graph_does_not(tmp_path):
    for run, op in (("old", "add"), ("new", "mul")):
        kernel = f"define i32 @k(i32 %a) {{\n  %b = {op} i32 %a, 3\n  ret i32 %b\n}}\n"
        (dump(tmp_path / run, hlo("tanh")) / "module_0000.m.k.ir-with-opt.ll").write_text(kernel)
    assert (
        "the final code differs in 1 kernel"
        in cli("diff", tmp_path / "old", tmp_path / "new", "--summary").out
    )


def test_many_differences_take_25_lines_and_json_has_them_all(tmp_path):
    old = dump(tmp_path / "old", hlo("tanh"), flags="")
    new = dump(tmp_path / "new", hlo("sine"), flags="".join(f"xla_flag_{n}: 1\n" for n in range(40)))
    for number in range(1, 40):
        for folder, op in ((old, "tanh"), (new, f"op{number}")):
            text = hlo(op, header=f"HloModule m{number}")
            (folder / f"module_{number:04}.m{number}.before_optimizations.txt").write_text(text)
    text = cli("diff", old, new, "--summary").out
    assert len(text.splitlines()) <= 25
    assert "unknown: measured time" in text
    assert len(causes(old, new)) == 40


def test_measured_times_are_compared_for_each_call(tmp_path):
    for name, calls, duration in (("old", 10, 4), ("new", 2, 6)):
        events = [
            {"ph": "X", "cat": "kernel", "name": "gemm", "pid": 0, "tid": 7, "ts": 100 * n, "dur": duration}
            for n in range(calls)
        ]
        (tmp_path / f"{name}.pt.trace.json").write_text(
            json.dumps({"schemaVersion": 1, "traceEvents": events})
        )
    old, new = (tmp_path / f"{name}.pt.trace.json" for name in ("old", "new"))
    assert "gemm, per call: 4 µs → 6 µs (+50%)" in cli("diff", old, new, "--summary").out
    assert "(+50%)" in cli("stats", new, "--against", old).out.splitlines()[0]


def test_a_cut_file_is_not_called_the_same(tmp_path):
    (tmp_path / "old.hlo").write_text(hlo("tanh", "abs").rpartition("  ROOT")[0])
    shutil.copy(tmp_path / "old.hlo", tmp_path / "new.hlo")
    text = cli("diff", tmp_path / "old.hlo", tmp_path / "new.hlo", "--summary").out
    assert "the final code is the same\n" not in text
    assert "cut off" in text


def test_the_page_starts_with_the_summary_and_links_to_its_steps(tmp_path):
    old = dump(tmp_path / "old", hlo("tanh"), flags="")
    new = dump(tmp_path / "new", hlo("sine"), flags='xla_x: "<script>"\n')
    cli("diff", old, new, "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    summary = page.partition("</h1>\n")[2].partition("</pre>")[0]
    assert "xla_x: default → &lt;script&gt;" in summary
    anchor = re.search(r'href="#([\w-]+)">first in before_optimizations', summary)[1]
    assert f'<section id="{anchor}"><h2>module_0000.m/before_optimizations' in page


def test_stats_of_two_runs_leads_with_the_verdict_but_not_in_json():
    assert cli("stats", AFTER, "--against", BEFORE).out.startswith("Cause    norm.py:21 edited")
    assert all("status" in row for row in cli("stats", AFTER, "--against", BEFORE, "--json").records)


@pytest.mark.parametrize("arguments", [(AFTER,), (BEFORE, AFTER, "--raw"), (BEFORE, AFTER, "--stat")])
def test_the_summary_needs_two_runs_and_no_other_form(arguments):
    result = cli("diff", *arguments, "--summary")
    assert result.code == 2
    assert "--summary" in result.err


def test_llvm_ir_names_its_compiler_and_its_target(tmp_path):
    for name, version, cpu in (("old.ll", "14.0.6", "x86-64"), ("new.ll", "18.1.8", "haswell")):
        (tmp_path / name).write_text(
            "define void @f() #0 {\n  ret void\n}\n"
            f'attributes #0 = {{ "target-cpu"="{cpu}" }}\n'
            f'!llvm.ident = !{{!0}}\n!0 = !{{!"Debian clang version {version}"}}\n'
        )
    assert causes(tmp_path / "old.ll", tmp_path / "new.ll") == [
        ("version", "clang", "14.0.6", "18.1.8"),
        ("setting", "target-cpu", "x86-64", "haswell"),
    ]


def test_the_rewrites_of_a_pass_that_only_the_old_run_has_are_said_to_be_of_that_run(tmp_path):
    both = hlo("tanh", "abs")
    old = dump(tmp_path / "old", both, {"cse": both, "fold": hlo("tanh"), "dce": hlo("tanh")})
    new = dump(tmp_path / "new", both, {"cse": both, "dce": both})
    text = cli("diff", old, new, "--summary").out
    assert re.search(r"which only the old run has; what it did there:?\s+abs removed", text)


def test_an_empty_table_of_two_runs_says_what_would_fill_it(tmp_path):
    old = dump(tmp_path / "old", hlo("tanh"))
    new = dump(tmp_path / "new", hlo("sine"))
    assert "Neither run has a kernel of Triton" in cli("stats", new, "--against", old).out
    assert "Neither run has a profile" in cli("stats", new, "--against", old, "--table", "ops").out
