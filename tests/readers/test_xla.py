"""The XLA reader: what the tree holds, and which pass each change is blamed on."""

import gzip
import random
import shutil

import pytest

from irlens_tui.analysis.navigation import family_of, opening_entry
from irlens_tui.storage.raw_file import RawFile
from irlens_tui.storage.source import ReadOptions
from irlens_tui.workspace.ids import find
from irlens_tui.workspace.run import Run
from tests.benchmarks.xla_inputs import hlo_folder
from tests.helpers import CORPUS, DATA, DEMO, cli, expected, needs_corpus, opened, read_bytes, records, unpack

SAMPLES = DATA / "xla"
LOG = read_bytes(SAMPLES / "dump_to_stdout.log.gz")
EXPECTED = expected("xla")
FLAG = "--xla_dump_hlo_pass_re"


@pytest.fixture
def block(dumps):
    return dumps / "block_train_changed_passes"


def hlo(op="negate", name="f"):
    return f"HloModule {name}\n\nENTRY e {{\n  p = f32[] parameter(0)\n  ROOT r = f32[] {op}(p)\n}}\n"


def write(folder, *names, text=None):
    folder.mkdir(exist_ok=True)
    for name in names:
        (folder / name).write_text(hlo() if text is None else text)
    return folder


def steps(*paths):
    return [row for row in records("ls", *paths) if row["kind"] == "step"]


def modules(*paths):
    return [row for row in records("ls", *paths) if row["parent"] is None]


def saved(tmp_path, data):
    (tmp_path / "out").write_bytes(data)
    return tmp_path / "out"


@needs_corpus
@pytest.mark.parametrize("archive", [name for name, facts in EXPECTED.items() if "modules" in facts])
def test_modules_pass_order_and_changes_are_as_expected(archive, tmp_path):
    workspace = opened(unpack(CORPUS / "xla" / archive, tmp_path))
    assert [entry.id for entry in workspace.tree.root.children] == list(EXPECTED[archive]["modules"])
    for name, module in EXPECTED[archive]["modules"].items():
        first, *passes, last = (
            e for e in workspace.tree.steps(find(workspace, name)) if "/codegen" not in e.id
        )
        assert (first.node.name, last.node.name) == ("before_optimizations", "after_optimizations")
        status = {entry: workspace.pair(entry).compare().status for entry in [*passes, last]}
        assert set(status.values()) <= {"same", "changed"}
        found = [(e.node.order, e.parent.node.name, e.node.name, status[e] != "same") for e in passes]
        assert found == [(*row[:3], row[6]) for row in module.get("steps", [])]
        assert (status[last] != "same") == module["after_optimizations_differs_from_previous"]
    assert not workspace.facts.damaged


@needs_corpus
@pytest.mark.parametrize("sharding", ["data_sharded", "stage_sharded"])
def test_two_runs_give_the_expected_op_counts(sharding):
    folder = CORPUS / "xla" / "made" / "pipeline_shift" / sharding
    result = cli("diff", folder / "ppermute", folder / "slicepad", "--json")
    assert result.code == 1
    for row, stage in zip(result.records, EXPECTED[f"made/pipeline_shift/{sharding}"].values(), strict=True):
        old = stage["ppermute"]["opcodes"]
        new = stage["slicepad"]["opcodes"]
        delta = stage["opcode_delta_slicepad_minus_ppermute"]
        assert row["ops"] == {op: [old.get(op, 0), new.get(op, 0)] for op in delta}


@needs_corpus
def test_every_section_of_the_stdout_form_is_reachable():
    workspace = opened(CORPUS / "xla" / "made" / "dump_to_stdout.log")
    sections = [entry.node.details()["section"] for entry in workspace.tree.walk() if entry.node.text]
    assert sorted(sections) == sorted(EXPECTED["made/dump_to_stdout.log"]["sections"])


def test_each_snapshot_is_compared_with_the_one_before(block):
    found = steps(block)[:52]
    assert (found[0]["name"], found[-1]["name"]) == ("before_optimizations", "after_optimizations")
    assert [row["base"] for row in found] == [None, *(row["id"] for row in found[:-1])]


def test_listing_a_cpu_dump_reads_only_one_header(block, monkeypatch):
    read = set()
    monkeypatch.setattr(RawFile, "read", lambda file, *_: read.add(file.path) or b"")
    assert len(steps(block)) > 100
    assert [path.rpartition(".cpu_")[2] for path in read] == ["after_optimizations.txt"]


def test_every_text_file_is_reachable_and_binaries_are_counted(block):
    entries = list(opened(block).tree.walk())
    shown = {entry.node.details()["file"] for entry in entries if entry.node.text}
    assert shown == {str(path) for path in block.rglob("*") if path.is_file() and path.suffix != ".o"}
    assert entries[-1].label == "29 binary files"


def test_reports_are_not_modules(block):
    report = find(opened(block), "memory-usage-report").node
    assert (report.kind, report.text().dialect) == ("artifact", "text")
    assert "Total bytes" in report.text().content


def test_it_opens_on_the_first_pass_that_changed_something(block):
    assert opening_entry(opened(block)).node.name == "dot_decomposer"


def test_the_change_belongs_to_the_pass_that_just_ran(block):
    blamed = records("blame", block, "--find", r" fusion\(.*kind=kCustom")
    assert [row["name"] for row in blamed] == ["dot-library-rewriter"]


def test_each_round_of_a_pipeline_is_a_group(block):
    rounds = [row["parent"].rpartition("/")[2] for row in steps(block) if row["name"] == "algsimp"]
    assert rounds[:3] == ["simplification", "simplification~2", "simplification~3"]


def test_a_marker_is_no_pass_but_keeps_its_change(block):
    (marker,) = records("ls", block, "--changes", "--at", "0049.pipeline-start")
    assert (marker["label"], marker["status"]) == ("49 (start)", "changed")
    assert marker["note"].startswith("Not a pass")
    assert "pipeline-end" not in {row["name"] for row in steps(block)}


def test_snapshots_inside_a_pass_say_so(block):
    workspace = opened(block)
    assert "inside the pass copy-insertion" in find(workspace, "0046.removing").node.note
    assert find(workspace, "0048.copy-insertion").node.note.startswith("The end of copy-insertion")


def test_passes_left_out_for_reporting_no_change_get_no_note_and_no_mark(block):
    notes = {row["id"].rpartition("/")[2]: row["note"] for row in steps(block)}
    assert notes["0009.algsimp"] is None
    assert notes["0010.dce"] is None
    assert not any(row["marks"] for row in steps(block))


def test_a_narrow_pattern_does_not_blame_the_first_dumped_pass_alone(dumps):
    folder = dumps / "flag_variants" / "subfolder"
    _, shared, fusion, _ = steps(folder)
    assert (shared["name"], shared["marks"]) == ("reshape-decomposer", ["and earlier"])
    assert (fusion["name"], fusion["marks"], fusion["note"]) == ("fusion", [], None)
    assert "were not dumped" in cli("blame", folder, "--find", r" call\(").out


def test_a_missing_file_is_noticed(block, tmp_path):
    copy = shutil.copytree(block, tmp_path / "copy")
    next(copy.glob("*.0009.*")).unlink()
    node = find(opened(copy), "0010.dce").node
    assert node.marks == ("and earlier",)
    assert "missing" in node.note


def test_a_dump_without_passes_names_the_flag(dumps, block):
    result = cli("ls", dumps / "loop_jax0.12.1", "--json")
    assert (result.code, result.err.count(FLAG)) == (0, 1)
    assert all(FLAG in row["note"] for row in result.records if row["name"] == "after_optimizations")
    assert cli("ls", block).err == ""


def test_a_dump_of_protos_names_the_flag_and_never_says_same(dumps):
    result = cli("ls", dumps / "flag_variants" / "proto_only", "--changes", "--json")
    assert "--xla_dump_hlo_as_text" in result.err
    found = [row for row in result.records if row["kind"] == "step"]
    assert [(row["status"], "as_text" in row["note"]) for row in found] == [("unknown", True)] * 2


def test_text_wins_over_protos_and_drawings(dumps):
    assert (
        find(opened(dumps / "flag_variants" / "protos"), "/after_optimizations").node.text().dialect == "hlo"
    )


def test_an_unfinished_compilation_names_the_next_pass(tmp_path):
    write(tmp_path, "module_0000.f.before_optimizations.txt", "module_0000.f.0000.p.after_a.before_crash.txt")
    assert modules(tmp_path)[0]["note"].endswith("before crash.")


def test_a_function_compiled_twice_is_two_alternatives(dumps):
    workspace = opened(dumps / "loop_jax0.4.30")
    _, family = family_of(find(workspace, "module_0001.jit_scale/after_optimizations"))
    assert [entry.id for entry in family] == ["module_0001.jit_scale", "module_0002.jit_scale"]


@pytest.mark.parametrize(("variant", "count"), [("long_name", 4), ("timestamp", 2), ("subfolder", 4)])
def test_other_file_names_give_one_whole_module(dumps, variant, count):
    folder = dumps / "flag_variants" / variant
    (module,) = modules(folder)
    assert module["name"].rstrip("x_") == "jit_accumulate"
    assert len(steps(folder)) == count
    assert "debug_options" in {row["name"] for row in records("ls", folder)}


def test_a_name_that_every_file_dropped_comes_from_the_text(tmp_path):
    write(tmp_path, "module_0003.before_optimizations.txt", text=hlo(name="very_long"))
    assert modules(tmp_path)[0]["name"] == "very_long"


@pytest.mark.parametrize("platform", ["", "cpu_", "sm_8.0_gpu_", "sm_100a_gpu_", "gfx950_gpu_"])
@pytest.mark.parametrize("name", ["f", "cluster_0.1234", "a.0001.b", "after_x"])
def test_dots_and_digits_in_names(tmp_path, name, platform):
    tails = [
        "before_optimizations.txt",
        "9999.after_layout.after_x_after_y.before_z.txt",
        "10000.after_layout.after_z.before_pipeline-end.txt",
        f"{platform}after_optimizations.txt",
        f"{platform}after_optimizations-buffer-assignment.txt",
    ]
    rows = records("ls", write(tmp_path, *(f"module_0007.{name}.{tail}" for tail in tails)))
    assert [row["name"] for row in rows] == [
        *(name, "before_optimizations", "after_layout", "x_after_y", "z", "after_optimizations"),
        *("files", "buffer-assignment"),
    ]


def test_module_ids_sort_as_numbers(tmp_path):
    write(tmp_path, "module_10000.a.before_optimizations.txt", "module_9999.b.before_optimizations.txt")
    assert [row["name"] for row in modules(tmp_path)] == ["b", "a"]


def test_llvm_and_ptx_follow_each_other(tmp_path):
    write(tmp_path, *(f"module_0000.f.{tail}" for tail in ("ptx", "ir-with-opt.ll", "ir-no-opt.ll")))
    found = steps(tmp_path)
    assert [row["name"] for row in found] == ["ir-no-opt", "ir-with-opt", "ptx"]
    assert [row["base"] for row in found] == [None, found[0]["id"], found[1]["id"]]
    assert find(opened(tmp_path), "ptx").node.text().dialect == "ptx"


@pytest.mark.parametrize(
    "prefixes", [("module_0000.f", "module_0000.g"), ("1.module_0000.f", "2.module_0000.f")]
)
def test_two_runs_in_one_folder_are_not_compared_across(tmp_path, prefixes):
    write(
        tmp_path, *(f"{prefix}.{end}_optimizations.txt" for prefix in prefixes for end in ("before", "after"))
    )
    assert len(modules(tmp_path)) == 2
    assert [row["base"] is None for row in steps(tmp_path)] == [True, False, True, False]


def test_leftovers_of_an_earlier_run_are_blamed_on_no_pass(tmp_path):
    tails = ("0000.p.after_a.before_b", "0001.p.after_b.before_c", "0001.p.after_c.before_d")
    write(tmp_path, "module_0000.f.before_optimizations.txt", *(f"module_0000.f.{t}.txt" for t in tails))
    assert [row["base"] is None for row in steps(tmp_path)] == [True, False, True, True]
    assert "Several runs" in cli("ls", tmp_path).err


def test_namesakes_in_two_folders_show_their_folder(tmp_path):
    for host in ("host0", "host1"):
        write(tmp_path / host, "module_0000.f.before_optimizations.txt")
    assert [row["marks"] for row in modules(tmp_path)] == [["host0"], ["host1"]]


def test_modules_of_two_runs_pair_by_name_and_order(tmp_path):
    runs = {
        "old": [(0, "f", "abs"), (2, "g", "abs"), (4, "f", "sine")],
        "new": [(5, "f", "abs"), (6, "f", "tan")],
    }
    for run, compiled in runs.items():
        for number, name, op in compiled:
            write(tmp_path / run, f"module_{number:04}.{name}.before_optimizations.txt", text=hlo(op))
    rows = cli("diff", tmp_path / "old", tmp_path / "new", "--json").records
    assert [(row["status"], row["ops"]) for row in rows] == [
        ("same", {}),
        ("removed", {"abs": [1, 0], "parameter": [1, 0]}),
        ("changed", {"sine": [1, 0], "tan": [0, 1]}),
    ]


@pytest.mark.parametrize(
    "kept,reason", [("*after_optimizations.txt", "compilation cache"), ("*_optimizations.txt", "No passes")]
)
def test_passes_that_one_run_did_not_dump_are_not_called_removed(block, tmp_path, kept, reason):
    (tmp_path / "other").mkdir()
    for path in block.glob(kept):
        shutil.copy(path, tmp_path / "other")
    result = cli("diff", block, tmp_path / "other", "--json")
    passes = [row for row in result.records if "/00" in (row["old"] or "")]
    assert {row["status"] for row in passes} == {"unknown"}
    assert ("some steps were not compared" in result.err, reason in result.err) == (True, True)


def test_a_final_program_alone_denies_no_pass_and_still_ends_a_line(block, tmp_path):
    (tmp_path / "warm").mkdir()
    for path in block.glob("*after_optimizations*"):
        shutil.copy(path, tmp_path / "warm")
    assert "1 step could not be compared" in cli("blame", tmp_path / "warm", "--find", "rsqrt").err
    (row,) = cli("blame", tmp_path / "warm", "--source", "block_train.py:20", "--json").records
    assert row["note"].startswith("It ends in ")


def test_one_file_alone_is_a_bare_file(block):
    path = next(block.glob("*.before_optimizations.txt"))
    assert [row["id"] for row in records("ls", path)] == [path.name]


def test_a_mixed_folder_opens_what_it_knows_and_counts_the_rest(tmp_path):
    write(tmp_path, "module_0000.f.before_optimizations.txt", "golden.txt")
    write(tmp_path, "module_0001.notes.txt", "module_0002.py", text='print("*** Begin NAME ***")\n')
    (tmp_path / "job.log").write_bytes(LOG)
    result = cli("ls", tmp_path, "--json")
    assert {row["name"] for row in result.records if not row["parent"]} == {"f", "golden.txt", "jit_scale"}
    assert "module_0001.notes.txt" in result.err
    assert "module_0002.py" in result.err


def test_compressed_files_are_read(tmp_path):
    for end, op in (("before", "abs"), ("after", "sine")):
        (tmp_path / f"module_0000.f.{end}_optimizations.txt.gz").write_bytes(gzip.compress(hlo(op).encode()))
    assert records("diff", tmp_path, "--at", "after_optimizations")[0]["added_lines"] == [5]


@pytest.mark.parametrize("text", ["", hlo()[:-6]])
def test_a_cut_file_is_not_compared(tmp_path, text):
    write(tmp_path, "module_0000.f.before_optimizations.txt")
    write(tmp_path, "module_0000.f.after_optimizations.txt", text=text)
    assert cli("diff", tmp_path, "--at", "after_optimizations").code == 2


def poll(workspace):
    workspace.loader.poll()
    workspace.loader.finish()
    return [entry.id for entry in workspace.tree.walk()]


def test_following_a_folder_keeps_ids(dumps, tmp_path):
    source = dumps / "loop_jax0.4.30"
    files = sorted(
        source.iterdir(), key=lambda path: (path.name[:11], ".before_opt" not in path.name, path.name)
    )
    workspace = Run([str(tmp_path)], ReadOptions(follow=True))
    seen = []
    for start in range(0, len(files), 7):
        for path in files[start : start + 7]:
            shutil.copy(path, tmp_path)
        before = seen
        seen = poll(workspace)
        assert len(before) < len(seen)
        # These ids have gained a parent.
        for earlier in set(before) - set(seen):
            module, *_, suffix = earlier.split("/")
            assert any(now.startswith(f"{module}/") and now.endswith(f"/{suffix}") for now in seen)
    assert sorted(seen) == sorted(row["id"] for row in records("ls", source))
    assert not workspace.facts.problems


def test_following_a_log_waits_for_the_end_of_a_section(tmp_path):
    cut = LOG.index(b"*** End module_0002.jit_scale.0001") - 40
    path = saved(tmp_path, LOG[:cut])
    workspace = Run([str(path)], ReadOptions(follow=True))
    assert poll(workspace)[-1].endswith("0000.reshape-decomposer")
    with path.open("ab") as log:
        log.write(LOG[cut:])
    assert poll(workspace) == [row["id"] for row in records("ls", path)]
    assert not workspace.facts.problems


def test_the_demo_log_equals_the_folder_it_was_made_from(block):
    result = cli("diff", block, DEMO / "xla", "--json")
    assert [row["status"] for row in result.records if row["new"]] == ["same"] * 56
    assert result.err == ""


def test_the_stdout_form_spells_pipelines_as_a_folder_does(tmp_path):
    assert steps(saved(tmp_path, LOG))[2]["id"].endswith("/HLO_passes_after_layout_assignment/0001.fusion")


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda log: log.replace(b"\n", b"\r\n"),
        lambda log: b"\xef\xbb\xbf" + log,
        lambda log: log.rstrip(),
        lambda log: log.replace(b" ***\n", b" *** \r\n"),
        lambda log: b"".join(b"[rank0]:" + line for line in log.splitlines(keepends=True)),
        lambda log: b"starting\n" * 20_000 + log.replace(b"*** Begin", b"step 1... *** Begin"),
    ],
    ids=["crlf", "bom", "no final newline", "stray line ends", "launcher", "program output"],
)
def test_logs_as_people_have_them(tmp_path, rewrite):
    plain = records("diff", saved(tmp_path, LOG))
    path = saved(tmp_path, rewrite(LOG))
    assert records("diff", path) == plain
    assert records("diff", path) == plain  # now from the index cache


def test_a_run_appended_to_a_log_is_kept_apart(tmp_path):
    found = modules(saved(tmp_path, LOG + LOG))
    assert [row["marks"] for row in found] == [[], ["run 2"], [], ["run 2"]]


def test_a_cut_section_is_shown_but_not_compared(tmp_path):
    path = saved(tmp_path, LOG[: LOG.index(b"*** End module_0002.jit_scale.0001")])
    result = cli("diff", path, "--at", "0001.fusion", "--json")
    assert (result.code, result.records[0]["status"]) == (2, "unknown")
    assert "cut off" in result.err


def test_interleaved_sections_are_not_compared(tmp_path):
    a = "module_0000.f.before_optimizations.txt"
    b = "module_0001.g.before_optimizations.txt"
    log = f"*** Begin {a} ***\n*** Begin {b} ***\n{hlo()}\n*** End {a} ***\n{hlo()}\n*** End {b} ***\n"
    workspace = opened(saved(tmp_path, log.encode()))
    assert [entry.node.text().incomplete for entry in workspace.tree.steps()] == [True, True]
    assert workspace.facts.damaged


@pytest.mark.parametrize("seed", range(40))
def test_damage_to_a_log_spares_the_other_sections(tmp_path, seed):
    chance = random.Random(seed)
    start = chance.randrange(200, len(LOG))
    end = len(LOG) if seed % 4 == 0 else start + chance.randrange(3000)
    donor = chance.randrange(len(LOG))
    filler = (b"", b"", chance.randbytes(50), LOG[donor : donor + 2000])[seed % 4]
    intact = [entry.node for entry in opened(saved(tmp_path, LOG)).tree.walk() if entry.node.text]
    sections = {node.details()["section"]: node.text().content for node in intact}
    path = tmp_path / "damaged"
    path.write_bytes(damaged := LOG[:start] + filler + LOG[end:])
    found = {
        (e.node.details()["section"], e.node.text().content) for e in opened(path).tree.walk() if e.node.text
    }
    for name, content in sections.items():
        if f"*** Begin {name} ***\n{content}\n*** End {name} ***\n".encode() in damaged:
            assert (name, content) in found
    assert cli("diff", path).code in (0, 1, 2)


def test_a_large_folder_yields_its_first_module_before_the_rest(tmp_path):
    workspace = Run([str(hlo_folder(tmp_path, 52 * 30))])
    workspace.loader.discover()
    workspace.loader.step()
    assert opening_entry(workspace).id.startswith("module_0000")
    assert len(workspace.tree.root.children) < 30
    workspace.loader.finish()
    assert len(workspace.tree.root.children) == 30


def test_shardys_stages_are_steps_of_their_module(tmp_path):
    rows = records("ls", unpack(DATA / "xla" / "sharded.tar.xz", tmp_path), "--changes")
    assert [row["name"] for row in rows if row["parent"] is None] == ["jit_coll"]
    stages = [row for row in rows if row["parent"] == "module_0050.jit_coll/shardy"]
    assert [row["name"] for row in stages[:3]] == ["input_module", "before_propagation", "after_propagation"]
    assert [row["base"] for row in stages] == [None, *(row["id"] for row in stages[:-1])]


def test_passes_that_the_other_pattern_leaves_out_are_not_called_added(tmp_path):
    def dump(folder, *steps):
        names = [f"module_0000.f.{number:04}.p.{step}.txt" for number, step in enumerate(steps)]
        ends = ["module_0000.f.before_optimizations.txt", "module_0000.f.cpu_after_optimizations.txt"]
        return write(tmp_path / folder, *names, *ends)

    start = "after_pipeline-start.before_a"
    end = "after_e.before_pipeline-end"
    between = "after_a.before_b", "after_b.before_c", "after_c.before_d", "after_d.before_e"
    every = dump("every", start, *between, end)
    changes = dump("changes", start, "after_b.before_c", end)
    other_changes = dump("other", start, "after_c.before_d", end)
    for old, new in (changes, every), (every, changes):
        result = cli("diff", old, new, "--json")
        assert [row["status"] for row in result.records if row["status"] != "same"] == ["unknown"] * 3
        assert "record both with the same pattern" in result.err
    assert {row["status"] for row in records("diff", changes, other_changes)} == {"same", "added", "removed"}
