"""The XLA reader: pipelines inside pipelines and passes, and GPU kernels under their own names."""

import json
import shutil

import pytest

from tests.helpers import CORPUS, DATA, cli, needs_corpus, records, unpack

START = "pipeline-start"


def dump(folder, *snapshots):
    """Write a dump. Each snapshot is `PIPELINE AFTER BEFORE OP`, and its module's result is that op."""
    folder.mkdir(exist_ok=True)
    files = {"before_optimizations": "abs"}
    for number, snapshot in enumerate(snapshots):
        pipeline, after, before, op = snapshot.split()
        files[f"{number:04}.{pipeline}.after_{after}.before_{before}"] = op
    for name, op in files.items():
        text = f"HloModule f\n\nENTRY e {{\n  p = f32[] parameter(0)\n  ROOT r = f32[] {op}(p)\n}}\n"
        (folder / f"module_0000.f.{name}.txt").write_text(text)
    return folder


def step_ids(folder):
    return [row["id"].partition("/")[2] for row in records("ls", folder) if row["kind"] == "step"][1:]


def blamed(folder, op):
    return [row["name"] for row in records("blame", folder, "--find", op) if row["gained"]]


UNCHANGED = (f"one {START} a abs", f"two {START} b abs")
"""Starts whose first pass has no file, which shows that the pattern was `.*`."""


@pytest.fixture
def partitioned(tmp_path):
    return dump(
        tmp_path,
        f"spmd {START} partition abs",
        f"cleanup {START} dce all-gather",
        "cleanup dce pipeline-end sine",
        "spmd partition pipeline-end sine",
    )


def test_what_a_pass_does_before_its_own_pipeline_is_blamed_on_it(partitioned):
    assert blamed(partitioned, "all-gather") == ["partition"]
    (inner,) = records("blame", partitioned, "--find", "sine")
    assert inner["id"].endswith("/spmd/partition.0001-0003/cleanup/0002.dce")
    assert inner["note"] == "Run by the pass partition."


@pytest.mark.parametrize(("op", "name"), [("all-gather", "partition"), ("abs", START)])
def test_after_passes_without_a_file_only_a_change_shows_whose_pipeline_it_is(tmp_path, op, name):
    inner = (f"spmd {START} inline abs", f"cleanup {START} dce {op}", "spmd partition pipeline-end sine")
    assert step_ids(dump(tmp_path, *UNCHANGED, *inner))[3].endswith(f"/cleanup/0003.{name}")


def test_rounds_are_counted_inside_their_pipeline(tmp_path):
    rounds = (f"simplify {START} algsimp abs", "simplify algsimp dce sine", f"simplify {START} algsimp sine")
    dump(tmp_path, *UNCHANGED, *rounds, "two simplify c sine")
    groups = [row for row in records("ls", tmp_path) if row["parent"] == "module_0000.f/two"]
    assert [row["label"] for row in groups] == [*("1 (start)", "1/2 simplify", "2/2 simplify", "5 simplify")]


def test_a_narrow_pattern_does_not_prove_that_a_pipeline_went_on(tmp_path):
    snapshots = [f"{name} {passes} abs" for name in ("p", "q", "p") for passes in ("x dce", "dce y")]
    assert {found.rpartition("/")[0] for found in step_ids(dump(tmp_path, *snapshots))} == {"p", "q", "p~2"}


def test_an_unfinished_pipeline_holds_the_one_that_it_names_next(tmp_path):
    dump(tmp_path, f"outer {START} inner abs", f"inner {START} crash abs")
    assert step_ids(tmp_path)[-1] == f"outer/inner/0001.{START}"


@pytest.fixture
def gpu(tmp_path):
    unpack(DATA / "xla" / "gpu_kernels.tar.xz", tmp_path)
    return tmp_path / "gpu_kernels"


def kernels(folder):
    found = {}
    for row in records("ls", folder):
        if row["kind"] == "step":
            base = row["base"] and row["base"].removeprefix(row["parent"] + "/")
            found.setdefault(row["parent"].rpartition("/")[2], []).append((base, row["name"]))
    return found


WHOLE = [(None, "ir-no-opt"), ("ir-no-opt", "ir-with-opt"), ("ir-with-opt", "ptx")]


def test_a_gpu_kernel_goes_by_its_name_with_its_three_stages(gpu):
    names = ("constants", "input_reduce_fusion_1", "input_transpose_fusion")
    assert kernels(gpu / "run1") == dict.fromkeys(names, WHOLE)
    assert (
        "@input_reduce_fusion_1(" in cli("show", gpu / "run1", "--at", "input_reduce_fusion_1/ir-no-opt").out
    )


def test_kernels_pair_whatever_their_numbers(gpu):
    assert {row["status"] for row in records("diff", gpu / "run1", gpu / "run2")} == {"same"}


def test_a_kernel_that_was_compiled_twice_is_listed_twice(gpu):
    for path in list((gpu / "run1").glob("*.4[01].*")):
        shutil.copy(path, path.with_name(path.name.replace(".4", ".14")))
    found = kernels(gpu / "run1")
    assert found["input_reduce_fusion_1"] == found["input_reduce_fusion_1~2"] == WHOLE


def test_a_file_that_names_no_kernel_keeps_its_number(gpu):
    next((gpu / "run1").glob("*.40.*")).write_text("")
    found = kernels(gpu / "run1")
    assert (found["40"], found["input_reduce_fusion_1"][0]) == (WHOLE[:1], (None, "ir-with-opt"))


@needs_corpus
def test_a_whole_gpu_dump(tmp_path):
    unpack(CORPUS / "fresh" / "xla_gpu" / "dumps.tar.xz", tmp_path)
    names = json.loads((CORPUS / "fresh" / "xla_gpu" / "expected.json").read_text())["kernels"]
    found = kernels(tmp_path / "run1")
    assert all(found[name] == WHOLE for name in names)
    assert cli("diff", tmp_path / "run1", tmp_path / "run2").code == 0
