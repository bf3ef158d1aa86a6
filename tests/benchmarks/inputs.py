"""The benchmarks' inputs, made on first use and kept in a scratch folder."""

import lzma
import shutil
import subprocess
import sys
from pathlib import Path

from tests.benchmarks import mlir_inputs, profile_inputs, xla_inputs
from tests.helpers import CORPUS, DATA, DEMO, read_bytes, unpack

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MATMUL = DEMO / "triton/matmul_fused.ndjson.gz"
TORCH = DATA / "torch/train_llama.log.gz"
AUTOTUNE = next((CORPUS / "triton/public/2026-01_autotune").glob("*.gz"), None)
"""Public data, so only where the corpus is: nearly all of it is launches."""


class Missing(Exception):
    """Something that a benchmark needs is not on this machine."""


def program(name):
    if not shutil.which(name):
        raise Missing(f"{name} is not on PATH")
    return name


class Inputs:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)

    def _made(self, name, make):
        path = self.folder / name
        unfinished = self.folder / f"unfinished-{name}"
        if not path.exists():
            make(unfinished)
            unfinished.rename(path)
        return path

    def _scaled(self, name, sample, megabytes, suffix=""):
        command = [sys.executable, Path(__file__).with_name("scale_trace.py"), sample]
        return self._made(
            f"{name}-{megabytes}{suffix}",
            lambda path: subprocess.run(
                [*command, path, "--mb", str(megabytes)], check=True, capture_output=True
            ),
        )

    def launches(self, megabytes, suffix=""):
        if AUTOTUNE is None:
            raise Missing("the corpus is not beside this checkout")
        return self._scaled("launches", AUTOTUNE, megabytes, suffix)

    def kernels(self, megabytes, suffix=""):
        return self._scaled("kernels", MATMUL, megabytes, suffix)

    def norm_run(self, name):
        return self._scaled(f"norm-{name}", DATA / f"triton/norm_{name}.ndjson.gz", 500)

    def torch(self, megabytes):
        return self._scaled("torch", TORCH, megabytes)

    def zstd_frames(self):
        def make(path):
            with self.kernels(1000).open("rb") as lines, path.open("wb") as out:
                out.writelines(zstd.compress(line, 1) for line in lines)

        return self._made("kernels-1000.zst", make)

    def ranks(self, count):
        def make(folder):
            folder.mkdir()
            for rank in range(count):
                (folder / f"dedicated_log_triton_trace_u_rank_{rank}_pid_{rank}_host_h_.ndjson").write_bytes(
                    trace
                )

        trace = read_bytes(MATMUL)
        return self._made(f"ranks-{count}", make)

    def shared_log(self, writers):
        """Make a real pass log as that many ranks print it, all in step."""

        def make(path):
            with path.open("wb") as out:
                for line in read_bytes(DEMO / "mlir/gram_sm80.log.gz").splitlines(keepends=True):
                    out.writelines(b"%3d: %b" % (rank, line) for rank in range(writers))

        return self._made(f"writers-{writers}", make)

    def hlo_pair(self, lines):
        def make(folder):
            folder.mkdir()
            xla_inputs.hlo_pair(folder / "old.txt", folder / "new.txt", lines)

        folder = self._made(f"hlo-{lines}", make)
        return folder / "old.txt", folder / "new.txt"

    def deep_train(self, times=1):
        """Return a real dump of a 48-layer model's passes, or that with ten times the lines."""
        archive = CORPUS / "xla/made/deep_train.tar.xz"
        if not archive.exists():
            raise Missing("the corpus is not beside this checkout")
        unpacked = self._made("deep-train", lambda path: unpack(archive, path))
        folder = next(unpacked.rglob("*.before_optimizations.txt")).parent
        if times == 1:
            return folder
        return self._made(f"deep-train-{times}", lambda path: xla_inputs.enlarged_dump(folder, path, times))

    def real_log(self, name):
        """Unpack a real pass log of about 60 MB."""
        archive = CORPUS / f"mlir/made/real_size/{name}.log.xz"
        if not archive.exists():
            raise Missing("the corpus is not beside this checkout")
        return self._made(f"{name}.log", lambda path: path.write_bytes(lzma.decompress(archive.read_bytes())))

    def recorded(self, name, file=None):
        """Return a model's recording. Making one needs the producers, so that is left to the user."""
        folder = self.folder / "models"
        recording = folder / (file or name)
        if not recording.exists():
            raise Missing(f"record it with `python tests/benchmarks/record_models.py {folder} {name}`")
        return recording

    def hlo_folder(self):
        return self._made("hlo-folder", lambda path: xla_inputs.hlo_folder(path, 20_000))

    def mlir_log(self):
        return self._made("mlir-1000", lambda path: mlir_inputs.mlir_log(path, 1000))

    def kineto(self):
        return self._made("kineto-200", lambda path: profile_inputs.kineto_trace(path, 200))

    def xplane(self):
        return self._made("profile-200.xplane.pb", lambda path: profile_inputs.xplane(path, 200))

    def many_rows(self):
        return self._made("rows-100000", lambda path: profile_inputs.many_kernels(path, 100_000))

    def long_lines(self):
        def make(folder):
            folder.mkdir()
            for name, middle in (("old", "1"), ("new", "2")):
                numbers = "0.125, " * 360_000
                line = f"  ROOT %c = f32[720002]{{0}} constant({{{numbers}{middle}, {numbers}0}})"
                (folder / name).write_text(f"HloModule m\n\nENTRY %main () -> f32[720002] {{\n{line}\n}}\n")

        folder = self._made("long-lines", make)
        return folder / "old", folder / "new"
