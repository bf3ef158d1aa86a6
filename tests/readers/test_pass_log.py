"""Each trap of the pass logs, on small samples."""

import os
import shutil
import time

import pytest

from irlens_tui.analysis.lineage.history import history
from irlens_tui.analysis.navigation import family_of, opening_entry
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.storage import index_cache, raw
from irlens_tui.storage.source import ReadOptions
from irlens_tui.workspace.ids import find
from irlens_tui.workspace.run import Run
from tests.benchmarks.mlir_inputs import mlir_log
from tests.helpers import DATA, DEMO, cli, opened, read_bytes, records, statuses, text_at

SAMPLES = DATA / "mlir"
GRAM = DEMO / "mlir" / "gram_sm80.log.gz"
HEADER = b"// -----// IR Dump"


def steps(path):
    return {row["id"]: row for row in records("ls", path, "--changes") if row["kind"] == "step"}


def tops(path):
    return [row["id"] for row in records("ls", path) if row["parent"] is None]


def written(folder, data, name="log"):
    (folder / name).write_bytes(data)
    return folder / name


@pytest.fixture(scope="module")
def gram():
    return opened(GRAM)


def test_a_before_dump_is_the_input_of_its_pass(gram):
    coalesce = find(gram, "gram/tritongpu-coalesce")
    assert gram.pair(coalesce).compare().diff.ops == {"ttg.convert_layout": (10, 14)}
    assert gram.pair(find(gram, "gram/tritongpu-F32DotTC")).compare().status == "same"
    assert coalesce.node.name == "tritongpu-coalesce"
    assert coalesce.node.details()["pass"] == "TritonGPUCoalesce"


def test_the_last_result_is_unknown(gram):
    last = list(gram.tree.steps())[-1]
    assert last.node.text is None
    assert "unknown" in last.node.note
    assert gram.pair(last).compare().status == "unknown"


def test_nested_passes_stand_under_the_inliner(gram):
    nested = gram.tree.children(find(gram, "gram/inline"))
    assert [entry.node.name for entry in nested] == ["canonicalize"] * 3
    assert all("inliner's own edits" in entry.node.note for entry in nested)
    assert find(gram, "canonicalize-llvm-ir").parent.id == "gram"


def test_pipeliner_dumps_stay_out_of_the_chain(gram):
    pipeline = find(gram, "gram/tritongpu-pipeline")
    assert [(e.node.name, e.node.kind) for e in gram.tree.children(pipeline)] == [
        ("LowerLoops", "artifact"),
        ("ExpandLoops", "artifact"),
    ]
    assert "%x_ptr" in pipeline.node.text().content


def test_pipeliner_dumps_of_a_filtered_kernel_are_output():
    assert tops(SAMPLES / "filtered_softmax.log.gz") == ["softmax", "output"]
    assert "@double" in text_at(opened(SAMPLES / "filtered_softmax.log.gz"), "output").content


def test_history_names_the_creator_of_the_last_conversion(gram):
    entry = [e for e in gram.tree.steps() if e.node.text and "convert_layout" in e.node.text().content][-1]
    document = gram.pair(entry).compare().new
    (statement,) = (n for n, own in enumerate(document.statements) if own.op == "ttg.convert_layout")
    events = [
        (event.entry.node.name, event.change)
        for event in history(gram, entry, document, statement, Unknowns())
    ]
    assert events == [
        ("tritongpu-coalesce", "created"),
        ("tritongpu-remove-layout-conversions", "retyped"),
        ("tritongpu-remove-layout-conversions", "retyped"),
        ("convert-scf-to-cf", "operand rewired"),
        ("allocate-shared-memory-nv", "attribute changed"),
    ]


def test_older_headers_give_the_same_flags():
    found = steps(SAMPLES / "softmax_sm90_triton331.log.gz")
    assert found["softmax/tritongpu-coalesce"]["status"] == "changed"
    assert sum(row["parent"] == "softmax/inline" for row in found.values()) == 10


@pytest.mark.parametrize(
    "header", ["// -----// IR Dump After CSE //----- //", "// *** IR Dump After CSE ***"]
)
def test_a_header_without_a_flag_gives_the_class(tmp_path, header):
    dump = f"{header}\nmodule {{\n}}\n\n".encode()
    assert statuses(written(tmp_path, dump * 2)) == {"module/CSE": "unknown", "module/CSE~2": "same"}


def test_compilations_are_kept_apart_and_namesakes_are_a_family():
    workspace = opened(SAMPLES / "three_kernels_gfx942.log.gz")
    assert [entry.id for entry in workspace.tree.root.children] == ["double", "softmax", "double~2", "output"]
    for entry in workspace.tree.steps():
        assert workspace.pair(entry).old.lineage()[0] is entry.lineage()[0]
    assert [entry.id for entry in family_of(find(workspace, "double/cse"))[1]] == ["double", "double~2"]


def test_compilations_from_ir_files_are_kept_apart(tmp_path):
    log = read_bytes(GRAM)
    from_ttir = log[log.index(HEADER + b" Before ConvertTritonToTritonGPU") :]
    assert tops(written(tmp_path, from_ttir * 2)) == ["gram", "gram~2", "output"]


def test_modules_that_share_no_function_are_kept_apart(tmp_path):
    dump = b"// -----// IR Dump After CSE (cse) //----- //\nmodule {\n  func.func @%s() {\n  }\n}\n\n"
    assert statuses(written(tmp_path, dump % b"f" + dump % b"g")) == {"f/cse": "unknown", "g/cse": "unknown"}


def test_a_header_in_mid_line_is_found_and_the_bar_is_output():
    workspace = opened(SAMPLES / "progress_bar.log.gz")
    assert workspace.pair(find(workspace, "double~2/inline")).compare().status == "same"
    assert "50%" in text_at(workspace, "output").content


def test_output_between_dumps_is_viewable_and_in_no_diff(tmp_path):
    sample = SAMPLES / "nested_both.log"
    noisy = written(tmp_path, sample.read_bytes().replace(HEADER, b"loss = {\n  0.5\n}\n" + HEADER))
    assert statuses(noisy) == statuses(sample)
    assert text_at(opened(noisy), "output").content == "loss = {\n  0.5\n}\n" * sample.read_bytes().count(
        HEADER
    )


def test_output_inside_a_dump_is_left_out_and_reported(tmp_path):
    data = (SAMPLES / "plain_after.log").read_bytes().replace(b"  return", b"step 1\n  return", 1)
    result = cli("diff", written(tmp_path, data), "--at", "canonicalize@twice", "--json")
    assert result.records[0]["status"] == "same"
    assert "mixed into this dump" in result.err


@pytest.mark.parametrize(
    ("name", "culprit", "diagnostic"),
    [
        ("pass_failed.log", "convert-triton-to-tritongpu", "failed to legalize operation"),
        ("pass_crashed.log.gz", "convert-triton-gpu-to-llvm", "Unsupported rounding mode"),
    ],
)
def test_a_failure_opens_on_the_pass_at_fault(name, culprit, diagnostic):
    workspace = opened(SAMPLES / name)
    entry = opening_entry(workspace)
    assert (entry.node.name, workspace.pair(entry).compare().status) == (culprit, "unknown")
    assert diagnostic in entry.node.note
    assert "mlir_reproducer" in text_at(workspace, "output").content
    assert not workspace.facts.problems


def test_what_a_failed_pass_left_can_be_diffed():
    (row,) = records("diff", SAMPLES / "pass_failed.log", "--at", "unfinished_edits")
    assert row["ops"] == {"builtin.unrealized_conversion_cast": [0, 1]}


def test_a_crash_after_the_last_lowering_blames_no_pass(tmp_path):
    entry = opening_entry(opened(written(tmp_path, read_bytes(GRAM) + b"LLVM ERROR: Cannot select\n")))
    assert (entry.id, entry.node.kind) == ("gram/crash", "artifact")
    assert "Cannot select" in entry.node.note


def test_a_compilation_after_a_failure_is_a_new_one(tmp_path):
    path = written(tmp_path, (SAMPLES / "pass_failed.log").read_bytes() * 2)
    assert tops(path) == ["unlowerable", "unlowerable~2", "output"]


def test_a_function_is_compared_with_itself_only():
    assert statuses(SAMPLES / "plain_after.log") == {
        "module/cse@twice": "unknown",
        "module/canonicalize@twice": "same",
        "module/cse@folded": "unknown",
        "module/canonicalize@folded": "changed",
        "module/cse@unused": "unknown",
        "module/canonicalize@unused": "same",
        "module/symbol-dce": "unknown",
        "module/cse": "same",
    }
    assert set(statuses(SAMPLES / "plain_change.log").values()) == {"unknown"}


def test_before_and_after_dumps_are_paired():
    found = statuses(SAMPLES / "plain_both.log")
    changed = [name for name in found if found[name] != "same"]
    assert (len(found), changed) == (
        8,
        ["module/cse@twice", "module/canonicalize@folded", "module/symbol-dce"],
    )


@pytest.mark.parametrize("mode", ["before", "after"])
def test_mixed_scopes_with_aliases_agree_with_a_log_of_both(mode):
    whole, half = (list(statuses(SAMPLES / f"nested_{name}.log").values()) for name in ("both", mode))
    missing = -1 if mode == "before" else 0
    whole[missing] = "unknown"
    assert half == whole
    assert whole.count("changed") >= 2


def test_a_tree_folder_reads_as_its_log_does():
    tree, log = (statuses(SAMPLES / name) for name in ("plain_tree", "plain_after.log"))
    assert {name.replace("demo/", "module/"): status for name, status in tree.items()} == log


def test_a_tree_folders_counters_sort_as_numbers(tmp_path):
    folder = shutil.copytree(SAMPLES / "plain_tree", tmp_path / "tree") / "builtin_module_demo"
    (folder / "2_cse.mlir").rename(folder / "10_cse.mlir")
    assert list(steps(tmp_path / "tree"))[-2:] == ["demo/symbol-dce", "demo/cse"]


def test_numbered_logs_are_not_a_tree_folder(tmp_path):
    for name in ("1_run.mlir", "2_run.mlir"):
        shutil.copy(SAMPLES / "plain_after.log", tmp_path / name)
    assert tops(tmp_path) == ["1_run.mlir", "2_run.mlir"]


def test_logs_in_a_folder_stand_under_their_names_and_pair_between_runs(tmp_path):
    for run in ("old", "new"):
        (tmp_path / run).mkdir()
        shutil.copy(SAMPLES / "plain_both.log", tmp_path / run / f"{run}.txt")
    assert tops(tmp_path / "new") == ["new.txt"]
    assert {row["status"] for row in records("diff", tmp_path / "old", tmp_path / "new")} == {"same"}


def test_a_text_that_only_quotes_a_header_is_not_claimed(tmp_path):
    written(tmp_path, b"Look for\n// -----// IR Dump After CSE (cse) //----- //\nin the log.\n", "notes.txt")
    assert "no known trace" in cli("ls", tmp_path / "notes.txt").err


@pytest.mark.parametrize(
    "form",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.rstrip(b"\n"),
        lambda data: data.replace(b"\n", b"\n\n"),
        lambda data: data.replace(b"\n\n", b"\n").replace(b"\n\n", b"\n"),
        lambda data: b"".join(b"[rank0]:" + line for line in data.splitlines(keepends=True)),
        lambda data: b"warming up\n" * 20_000 + data,
    ],
    ids=["crlf", "bom", "no final newline", "blank lines", "no blank lines", "prefix", "late start"],
)
@pytest.mark.parametrize("name", ["nested_after.log", "opt14_after.log.gz"])
def test_other_forms_of_a_log_read_the_same(tmp_path, name, form):
    found = statuses(written(tmp_path, form(read_bytes(SAMPLES / name))))
    # A text that is pieced together has the usual blank lines, which a diff counts as noise.
    found, usual = (
        {step: status.replace("cosmetic", "same") for step, status in side.items()}
        for side in (found, statuses(SAMPLES / name))
    )
    assert found == usual


def test_block_edges_change_nothing(tmp_path, monkeypatch):
    path = written(tmp_path, read_bytes(SAMPLES / "mlir_and_llvm.log.gz"))
    whole = records("ls", path)
    monkeypatch.setattr(raw, "CHUNK", 997)
    assert records("ls", path) == whole


def test_the_cached_index_gives_the_same_tree(tmp_path, monkeypatch, private_cache):
    monkeypatch.setattr(index_cache, "MIN_INPUT_BYTES", 0)
    path = mlir_log(tmp_path / "log", 2)
    first = records("ls", path)
    assert list(private_cache.glob("irlens-tui/index/*"))
    assert records("ls", path) == first


def test_the_first_diff_needs_only_the_first_block(tmp_path):
    workspace = Run([str(mlir_log(tmp_path / "log", 4))])
    workspace.loader.discover()
    workspace.loader.step()
    assert workspace.pair(opening_entry(workspace)).compare().status == "changed"
    assert workspace.loader.busy


def test_a_cut_dump_is_damage_and_is_not_compared(tmp_path):
    data = (SAMPLES / "plain_both.log").read_bytes()
    result = cli(
        "diff", written(tmp_path, data[: data.rindex(b"  func.func")]), "--at", "module/cse", "--json"
    )
    assert (result.code, result.records[0]["status"]) == (2, "unknown")
    assert "cut off" in result.err


def test_a_growing_log_keeps_its_ids_and_waits_for_half_a_dump(tmp_path):
    data = read_bytes(GRAM)
    header = data.index(HEADER + b" Before TritonGPUF32DotTC")
    path = written(tmp_path, data[: header + 2000])
    workspace = Run([str(path)], ReadOptions(follow=True)).read()
    assert find(workspace, "tritongpu-coalesce").node.text is None
    for end in (data.index(HEADER, header + 1), len(data)):
        with path.open("ab") as log:
            log.write(data[path.stat().st_size : end])
        workspace.loader.poll()
        workspace.loader.finish()
        assert workspace.pair(find(workspace, "tritongpu-coalesce")).compare().status == "changed"
    assert [entry.id for entry in workspace.tree.walk()] == [entry.id for entry in opened(GRAM).tree.walk()]
    assert not workspace.facts.problems


def test_a_pipe_shows_its_passes_before_it_ends():
    reading, writing = os.pipe()
    workspace = Run([f"/dev/fd/{reading}"])
    os.write(writing, (SAMPLES / "plain_both.log").read_bytes())
    for _ in range(500):
        workspace.loader.poll()
        workspace.loader.finish()
        if found := list(workspace.tree.steps()):
            break
        time.sleep(0.01)
    os.close(writing)
    os.close(reading)
    assert len(found) == 8


@pytest.mark.parametrize("mode", ["before", "after"])
def test_nested_modules_agree_with_a_log_of_both(mode):
    whole, half = (steps(SAMPLES / f"gpu_{name}.log.gz") for name in ("both", mode))
    assert tops(SAMPLES / f"gpu_{mode}.log.gz") == ["main", "output"]
    assert list(half) == list(whole)
    del half["main/symbol-dce~2" if mode == "before" else "main/symbol-dce"]
    for name, row in half.items():
        assert (row["added"], row["removed"]) == (whole[name]["added"], whole[name]["removed"]), name


def test_functions_of_one_name_in_two_modules_are_not_compared():
    workspace = opened(SAMPLES / "namesakes_after.log.gz")
    second = find(workspace, "canonicalize@k~2")
    assert workspace.pair(second).compare().status == "unknown"
    assert "Several functions" in second.node.note
    assert "its edits may show here" in find(workspace, "symbol-dce~2").node.note


def test_the_generic_form_credits_a_function_pass():
    found = statuses(SAMPLES / "generic_after.log.gz")
    assert [name for name in found if found[name] == "changed"] == ["mm/linalg-generalize-named-ops"]


def test_a_pass_that_triton_runs_inside_another_stands_under_it(gram):
    (nested,) = gram.tree.children(find(gram, "gram/tritongpu-optimize-dot-operands"))
    assert nested.node.name == "canonicalize"
    assert "tritongpu-optimize-dot-operands" in nested.node.note


def test_a_pass_without_a_flag_is_named_by_its_class(tmp_path):
    dump = HEADER + b" After (anonymous namespace)::Verify: unknown //----- //\nmodule {\n}\n"
    assert list(steps(written(tmp_path, dump))) == ["module/Verify"]
