"""What `record` adds to a cold compile, in CPU seconds and bytes. IRLENS_TEST_PYTHON needs the producers."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from tests.benchmarks.inputs import Missing
from tests.benchmarks.rows import Row
from tests.helpers import DATA, PYTHON

JOBS = {"Triton": "triton_job.py", "torch.compile": "torch_job.py", "JAX": "jax_job.py"}
RUNS = 3


def cold_run(job, is_recorded):
    """Run a job with empty caches. Return its CPU seconds, and the bytes that were recorded."""
    with tempfile.TemporaryDirectory() as scratch:
        caches = {"TRITON_CACHE_DIR": f"{scratch}/triton", "TORCHINDUCTOR_CACHE_DIR": f"{scratch}/inductor"}
        record = [sys.executable, "-m", "irlens_tui", "record", "-o", f"{scratch}/out", "--no-open", "--"]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = [*(record if is_recorded else []), PYTHON, DATA / "jobs" / job]
        if subprocess.run(command, env=os.environ | caches, capture_output=True).returncode:
            raise Missing(f"{PYTHON} cannot run {job}")
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        return seconds, sum(path.stat().st_size for path in Path(scratch, "out").rglob("*") if path.is_file())


def overhead(inputs):
    for producer, job in JOBS.items():
        runs = [(cold_run(job, True), cold_run(job, False)) for _ in range(RUNS)]
        recorded = median(seconds for (seconds, _), _ in runs)
        alone = median(seconds for _, (seconds, _) in runs)
        kilobytes = runs[0][0][1] // 1000
        yield Row(
            f"`record` of a small {producer} job ({kilobytes} kB)",
            recorded,
            "CPU s",
            1.15,
            alone,
            "the job alone",
        )


BENCHMARKS = {"recording": overhead}
