"""`record` leaves the job as it was, and what it stores opens."""

import json
import os
import shutil
import signal
import subprocess
import sys
from functools import cache

import pytest

from irlens_tui.record.inside_job.secrets import command_without_secrets, compiler_settings
from irlens_tui.views.bug_report import bug_report, has_failed
from tests.helpers import DATA, PYTHON, ROOT, cli, opened, records, unpack
from tests.ui.driver import browsing

JOBS = DATA / "jobs"
RECORD = [sys.executable, "-m", "irlens_tui", "record"]


@pytest.fixture
def record(tmp_path):
    def run(*command, folder="out", options=(), stdin="", **variables):
        environment = os.environ | variables
        arguments = [*RECORD, *(["-o", folder] if folder else []), *options, "--", *map(str, command)]
        return subprocess.run(
            arguments, cwd=tmp_path, env=environment, input=stdin, capture_output=True, text=True
        )

    return run


def manifest_of(folder):
    return json.loads((folder / "recording.json").read_text())


def changed(folder):
    return [row["id"] for row in records("ls", folder, "--changes") if row.get("status") == "changed"]


@cache
def has(package):
    check = [PYTHON, "-c", f"import importlib.util, sys; sys.exit(not importlib.util.find_spec({package!r}))"]
    return bool(shutil.which(PYTHON)) and subprocess.run(check).returncode == 0


def need(*packages):
    if not all(map(has, packages)):
        pytest.skip(f"set IRLENS_TEST_PYTHON to a Python with {', '.join(packages)}")


def test_input_output_and_exit_code_pass_through(record, tmp_path):
    done = record(sys.executable, "-c", "import sys; print(input().upper()); sys.exit(7)", stdin="hello\n")
    assert done.stdout == "HELLO\n"
    assert done.returncode == 7
    assert "nothing was compiled" in done.stderr
    assert manifest_of(tmp_path / "out")["exit_code"] == 7
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1])
def test_a_signal_reaches_the_job(tmp_path, sent):
    handler = f"signal.signal({int(sent)}, lambda *_: sys.exit(9))"
    job = f"import signal, sys, time; {handler}; print(flush=True); time.sleep(60)"
    command = [*RECORD, "--", sys.executable, "-c", job]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as running:
        running.stdout.readline()
        running.send_signal(sent)
        assert running.wait(30) == 9


def test_a_killed_job_has_the_exit_code_that_a_shell_gives_it(record):
    assert record("sh", "-c", "kill -9 $$").returncode == 137


def test_a_folder_with_content_is_never_overwritten(record, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "mine").touch()
    done = record("echo", "ran")
    assert done.returncode == 2
    assert done.stdout == ""
    assert os.listdir(tmp_path / "out") == ["mine"]


def test_each_run_gets_a_dated_folder_of_its_own(record, tmp_path):
    for _ in range(2):
        record("true", folder=None)
    assert len(list(tmp_path.glob("irlens-20*/recording.json"))) == 2


def test_the_job_runs_even_if_no_folder_can_be_made(record, tmp_path):
    (tmp_path / "file").touch()
    done = record("echo", "ran", folder="file/below")
    assert done.stdout == "ran\n"
    assert "without being recorded" in done.stderr


def test_a_missing_command_leaves_no_folder(record, tmp_path):
    assert record("no-such-command").returncode == 127
    assert not (tmp_path / "out").exists()


def test_the_job_keeps_its_sitecustomize_and_its_path_and_imports_no_framework(record, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text("MINE = 1")
    job = "import sitecustomize, sys; print(sitecustomize.MINE, sys.path, 'torch' in sys.modules)"
    variables = {"PYTHONPATH": f"{tmp_path / 'site'}{os.pathsep}{ROOT}"}
    alone = subprocess.run(
        [sys.executable, "-c", job], env=os.environ | variables, capture_output=True, text=True
    )
    assert record(sys.executable, "-c", job, **variables).stdout == alone.stdout


def test_a_framework_that_the_hooks_do_not_fit_is_a_problem_of_the_recording_alone(record, tmp_path):
    (tmp_path / "jax" / "_src").mkdir(parents=True)
    (tmp_path / "jax" / "_src" / "compiler.py").touch()
    done = record(sys.executable, "-c", "import jax._src.compiler; print('ran')")
    assert (done.stdout, done.returncode) == ("ran\n", 0)
    assert "watching jax._src.compiler failed" in manifest_of(tmp_path / "out")["problems"][0]


def test_only_compiler_settings_are_kept():
    environment = {
        "XLA_FLAGS": "--xla_cpu_enable_fast_math=true",
        "TORCHINDUCTOR_MAX_AUTOTUNE": "1",
        "VLLM_API_KEY": "short",
        "TRITON_REDIS_HOST": "cache",
        "VLLM_EXTRA": "x" * 40,
        "HF_TOKEN": "1",
        "HOME": "/home/user",
    }
    assert list(compiler_settings(environment)) == ["TORCHINDUCTOR_MAX_AUTOTUNE", "XLA_FLAGS"]


def test_credentials_are_hidden_in_the_command():
    command = [
        "env",
        "HF_TOKEN=a",
        "serve",
        "--api-key",
        "b",
        "--password=c",
        "--max-tokens",
        "8",
        "http://u:d@h",
    ]
    assert " ".join(command_without_secrets(command)) == (
        "env HF_TOKEN=<hidden> serve --api-key <hidden> --password=<hidden> --max-tokens 8 http://<hidden>@h"
    )


def test_the_first_stored_format_opens_whole(tmp_path):
    folder = unpack(JOBS / "version1.tar.xz", tmp_path)
    result = cli("ls", folder, "--changes", "--json")
    statuses = {row["id"]: row.get("status") for row in result.records}
    assert result.err == ""
    assert statuses["scale/17b55dca/ttgir_passes/tritongpu-coalesce"] == "changed"
    assert statuses["0_0/forward/SinToCos"] == "changed"
    assert "module_0000.jit_scaled/before_optimizations" in statuses
    assert json.loads(cli("show", folder, "--at", "recording").out)["packages"]["triton"] == "3.9.0"
    assert records("stats", folder, "--at", "scale")[0]["registers"] == 10


def test_passes_stand_between_their_stages_and_blame_counts_a_change_once(tmp_path):
    folder = unpack(JOBS / "version1.tar.xz", tmp_path)
    ids = [row["id"].removeprefix("scale/17b55dca/") for row in records("ls", folder, "--at", "scale")]
    assert ids.index("ttir") < ids.index("ttgir_passes/tritongpu-coalesce") < ids.index("ttgir")
    blamed = records("blame", folder, "--at", "scale", "--find", "tt.load")
    assert [row["name"] for row in blamed] == ["source", "convert-triton-gpu-to-llvm"]
    blamed = records("blame", folder, "--at", "0_0/forward", "--find", r"aten\.cos")
    assert "0_0/forward/SinToCos" in [row["id"] for row in blamed]
    assert "0_0/forward/inductor_post_grad_graph" not in [row["id"] for row in blamed]


def test_a_manifest_of_a_later_format_says_so_and_the_traces_still_open(tmp_path):
    (path,) = unpack(JOBS / "version1.tar.xz", tmp_path).rglob("recording.json")
    path.write_text(path.read_text().replace('"version": 1', '"version": 2'))
    result = cli("ls", path.parent, "--at", "0_0")
    assert "needs a newer irlens-tui" in result.err
    assert "dynamo_output_graph" in result.out


@pytest.mark.parametrize("name", ["version1.tar.xz", "crash_stderr.log"])
def test_a_failed_pass_becomes_a_bug_report(name):
    workspace = opened(JOBS / name)
    (failed,) = filter(has_failed, workspace.tree.walk(None))
    report = bug_report(workspace, failed)
    assert "Target: sm_90" in report
    assert "convert-triton-gpu-to-llvm" in report.partition("Pipeline: ")[2].partition("\n")[0]
    assert "fail" in report.partition("Error: ")[2].partition("\n")[0]
    assert "tt.scan" in report.partition("```mlir")[2]


async def test_the_browser_opens_on_the_failed_pass_and_copies_its_report():
    async with browsing(JOBS / "crash_stderr.log") as ui:
        await ui.press("M")
        assert "Target: sm_90" in ui.clipboard


def test_a_half_compiled_kernel_in_a_cache_is_marked(tmp_path):
    folder = tmp_path / ("A" * 52)
    folder.mkdir()
    for stage in ("source", "ttir"):
        shutil.copy(DATA / "mlir" / "kernel" / "double.ttir", folder / f"double.{stage}")
    assert "[failed]" in cli("ls", tmp_path).out


def test_real_triton_compiles_the_same_kernel_and_a_warm_cache_hides_no_pass(record, tmp_path):
    need("triton")
    job = (PYTHON, JOBS / "triton_job.py")
    cache_folder = {"TRITON_CACHE_DIR": str(tmp_path / "cache")}
    alone = subprocess.run(job, env=os.environ | cache_folder, capture_output=True, text=True)
    first = record(*job, folder="first", **cache_folder)
    second = record(*job, folder="second", **cache_folder)
    assert first.stdout == alone.stdout
    assert "irlens-tui second --against first" in second.stderr
    assert any(step.endswith("ttgir_passes/tritongpu-coalesce") for step in changed(tmp_path / "first"))
    assert cli("diff", tmp_path / "first", tmp_path / "second").code == 0


def test_real_triton_has_launches_with_tritonparse(record, tmp_path):
    need("triton", "torch", "tritonparse")
    record(PYTHON, JOBS / "autotune_job.py", TRITON_CACHE_DIR=str(tmp_path / "cache"))
    trials = records("stats", tmp_path / "out", "--table", "autotune")
    assert [trial["winner"] for trial in trials].count(True) == 1
    assert all(kernel["launches"] for kernel in records("stats", tmp_path / "out"))


def test_real_torch_has_its_passes_and_keeps_its_own_logs(record, tmp_path):
    need("torch")
    done = record(PYTHON, JOBS / "torch_job.py", TORCH_HUB_TOKEN="never-stored")
    assert done.returncode == 0
    assert "create_env" in done.stderr
    assert "0_0/forward/SinToCos" in changed(tmp_path / "out")
    assert list(manifest_of(tmp_path / "out")["sources"]) == [str(JOBS / "torch_job.py")]
    assert not any(b"never-stored" in path.read_bytes() for path in (tmp_path / "out").rglob("*.*"))


def test_real_jax_keeps_the_flags_that_it_sets_in_python(record, tmp_path):
    need("jax")
    assert record(PYTHON, JOBS / "jax_job.py").stdout.startswith("2 ")
    assert any("fusion" in step for step in changed(tmp_path / "out"))
    record(PYTHON, JOBS / "jax_job.py", "--xla_dump_to=mine", "--xla_dump_hlo_pass_re=.*", folder="copied")
    assert changed(tmp_path / "mine") == changed(tmp_path / "copied") == changed(tmp_path / "out")
