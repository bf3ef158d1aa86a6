"""Replay, with stand-ins for Python, and with real Triton where IRLENS_TEST_PYTHON or PATH has it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from functools import cache

import pytest

from irlens_tui.analysis.lineage.history import history
from irlens_tui.analysis.navigation import opening_entry
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.model.cancel import Cancelled, cancelled_by
from irlens_tui.model.problem import TraceError
from irlens_tui.readers.triton import replay_process
from irlens_tui.workspace.ids import find
from irlens_tui.workspace.replay import replay
from tests.helpers import CORPUS, DATA, DEMO, PYTHON, cli, needs_corpus, opened, records

KERNEL = "double/2517c853"


@cache
def has_triton():
    check = [PYTHON, "-c", "import triton; assert triton.__version__.startswith('3.9.')"]
    return bool(shutil.which(PYTHON)) and subprocess.run(check, capture_output=True).returncode == 0


@pytest.fixture
def triton():
    if not has_triton():
        pytest.skip("set IRLENS_TEST_PYTHON to a Python with Triton 3.9")
    return PYTHON


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(DATA / "mlir" / "kernel", tmp_path / "kernel")


@pytest.fixture(autouse=True)
def no_scratch_is_left(tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    yield
    assert not list(scratch.iterdir())


def stand_in(tmp_path, code):
    path = tmp_path / "python"
    path.write_text(f"#!{sys.executable}\nimport gzip, json, os, sys, time\n{code}\n")
    path.chmod(0o755)
    return str(path)


def compiling(tmp_path, result, then=""):
    """Make a stand-in that leaves a real log behind, and this result."""
    log = str(DEMO / "mlir" / "gram_sm80.log.gz")
    return stand_in(
        tmp_path,
        f"open(os.environ['MLIR_DUMP_PATH'], 'wb').write(gzip.open({log!r}).read())\n"
        f"json.dump({result!r}, open('result.json', 'w'))\n{then}",
    )


def replayed(path, python, kernel=KERNEL):
    workspace = opened(path)
    entry = find(workspace, kernel)
    replay(workspace.tree, entry, python)
    return workspace, find(workspace, f"{entry.id}/replay")


def is_running(pid_file):
    try:
        os.kill(int(pid_file.read_text()), 0)
    except ProcessLookupError:
        return False
    return True


def test_a_missing_python_says_what_is_needed(folder, tmp_path):
    result = cli("ls", folder, "--replay", "--python", tmp_path / "absent")
    assert (result.code, "pip install triton" in result.err) == (2, True)


def test_a_python_without_triton_says_what_is_needed(folder, tmp_path):
    isolated = stand_in(tmp_path, "os.execv(sys.executable, [sys.executable, '-I', '-S', sys.argv[1]])")
    with pytest.raises(TraceError, match=r"cannot import Triton.*--python"):
        replayed(folder, isolated)


def test_a_python_that_fails_is_quoted(folder, tmp_path):
    with pytest.raises(TraceError, match="bad interpreter"):
        replayed(folder, stand_in(tmp_path, "sys.exit('bad interpreter')"))


def test_a_python_that_hangs_is_stopped(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(replay_process, "TIME_LIMIT_SECONDS", 0.2)
    with pytest.raises(TraceError, match=r"stopped after 0\.2 seconds"):
        replayed(folder, stand_in(tmp_path, "time.sleep(60)"))


def test_cancelling_kills_the_process(folder, tmp_path):
    pid_file = tmp_path / "pid"
    stop = threading.Event()
    os.mkfifo(started := tmp_path / "started")
    code = f"open({str(pid_file)!r}, 'w').write(str(os.getpid()))\nopen({str(started)!r}, 'w').close()"
    threading.Thread(target=lambda: (started.read_text(), stop.set()), daemon=True).start()
    with pytest.raises(Cancelled), cancelled_by(stop):
        replayed(folder, stand_in(tmp_path, f"{code}\ntime.sleep(60)"))
    assert not is_running(pid_file)


def test_only_ir_and_plain_options_are_passed_on(folder, tmp_path, monkeypatch):
    metadata = json.loads((folder / "double.json").read_text())
    private = (
        "ptx_options",
        "ir_override",
        "extern_libs",
        "llvm_fn_attrs",
        "schedule_hint",
        "maxnreg",
        "LD_LIBRARY_PATH",
    )
    (folder / "double.json").write_text(json.dumps(metadata | dict.fromkeys(private, "/from/the/trace")))
    monkeypatch.setenv("TRITON_KERNEL_OVERRIDE", "1")
    seen = tmp_path / "seen"
    report = "[os.listdir(), json.load(open('request.json')), dict(os.environ), sys.argv]"
    with pytest.raises(TraceError):
        replayed(folder, stand_in(tmp_path, f"json.dump({report}, open({str(seen)!r}, 'w'))"))
    files, request, environment, _ = json.loads(seen.read_text())
    assert sorted(files) == ["kernel.ptx", "kernel.ttir", "output", "request.json"]
    assert (request["target"], request["options"]["num_warps"]) == (["cuda", 90, 32], 4)
    assert "/from/the/trace" not in seen.read_text()
    assert "TRITON_KERNEL_OVERRIDE" not in environment


def test_the_warps_that_specialisation_added_are_no_option(folder, tmp_path):
    metadata = json.loads((folder / "double.json").read_text())
    (folder / "double.json").write_text(json.dumps(metadata | {"num_warps": 12}))
    seen = tmp_path / "seen"
    with pytest.raises(TraceError):
        replayed(folder, stand_in(tmp_path, f"open({str(seen)!r}, 'w').write(open('request.json').read())"))
    assert json.loads(seen.read_text())["options"]["num_warps"] == 4


def test_a_replay_that_reproduces_is_not_marked(folder, tmp_path):
    renamed = (folder / "double.ttgir").read_text().replace("%x_ptr", "%arg0")
    ptxas = (
        "8 bytes stack frame, 16 bytes spill stores, 4 bytes spill loads\nptxas info    : Used 255 registers"
    )
    workspace, group = replayed(
        folder, compiling(tmp_path, {"version": "3.9.0", "ttgir": renamed, "ptxas": ptxas})
    )
    (kernel,) = workspace.facts.kernels.values()
    assert (group.node.marks, kernel.registers, kernel.spill_bytes, kernel.estimated) == ((), 255, 8, ())
    assert workspace.pair(find(workspace, "replay/tritongpu-coalesce")).compare().status == "changed"


def test_another_result_is_not_what_ran(folder, tmp_path):
    other = (folder / "double.ttgir").read_text().replace("arith.mulf", "arith.addf")
    result = {"version": "4.0.0", "ttgir": other, "ptxas": "Used 9 registers"}
    workspace, group = replayed(folder, compiling(tmp_path, result))
    assert group.node.marks == ("not what ran",)
    assert all("not what ran" in entry.node.note for entry in (group, *workspace.tree.steps(group)))
    assert "registers" in workspace.facts.kernels[group.node.parent].estimated


def test_a_replay_that_dies_keeps_its_passes_and_is_unchecked(folder, tmp_path):
    _, group = replayed(folder, compiling(tmp_path, {"version": "3.9.0"}, "sys.exit('Killed')"))
    assert group.node.marks == ("failed", "unchecked")
    assert len(group.children) > 60


def test_a_cache_folder_reproduces(folder, triton):
    (row,) = records("stats", folder, "--replay", "--python", triton)
    assert (row["registers"], row["spill_bytes"], row["estimated"]) == (8, 0, [])
    assert replayed(folder, triton)[1].node.marks == ()


def test_a_pass_that_fails_in_the_replay_is_the_culprit(folder, triton):
    ttir = folder / "double.ttir"
    ttir.write_text(ttir.read_text().replace("arith.mulf", "math.atan2"))
    entry = opening_entry(replayed(folder, triton)[0])
    assert entry.node.name == "convert-triton-to-tritongpu"
    assert "failed to legalize" in entry.node.note


def test_ir_that_does_not_parse_is_reported(folder, triton):
    (folder / "double.ttir").write_text("module {\n  unknown.op\n}\n")
    with pytest.raises(TraceError, match=r"could not compile its ttir.*unknown"):
        replayed(folder, triton)


@needs_corpus
@pytest.mark.parametrize(
    ("trace", "kernel", "marks", "registers"),
    [
        ("made/attention_sm80", "da886503", (), 72),
        ("made/attention_gfx942", "198b8415", (), 94),
        ("public/2026-08_h100", "6719f5a4", ("not what ran",), None),
    ],
)
def test_real_traces(triton, trace, kernel, marks, registers):
    workspace, group = replayed(CORPUS / "triton" / trace, triton, kernel)
    assert group.node.marks == marks
    assert 55 <= len(list(workspace.tree.steps(group))) <= 70
    facts = workspace.facts.kernels[group.node.parent]
    assert (None if facts.estimated else facts.registers) == registers


def test_the_history_of_a_recorded_line_goes_through_the_replay(folder, triton):
    workspace, replay = replayed(folder, triton)
    entry = find(workspace, f"{KERNEL}/ttgir")
    document = workspace.pair(entry).compare().new
    load = next(n for n, own in enumerate(document.statements) if own.op == "tt.load")
    events = history(workspace, entry, document, load, Unknowns())
    assert events[0].entry.parent is entry.parent
    assert "convert-triton-to-tritongpu" in [e.entry.node.name for e in events if e.entry.parent is replay]
