"""What the tests share: where the samples are, and running a command."""

import contextlib
import gzip
import io
import json
import os
import tarfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from irlens_tui.cli.dispatch import run
from irlens_tui.workspace.ids import find
from irlens_tui.workspace.run import Run

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
DEMO = ROOT / "irlens_tui" / "demo"
CORPUS = ROOT.parent / "shared" / "corpus"
PYTHON = os.environ.get("IRLENS_TEST_PYTHON", "python")
"""The Python that may have the real producers."""

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not beside this checkout")


def expected(family):
    """Return the right answers for a corpus family. Without the corpus they are empty, so a test can still
    parametrize.
    """
    path = CORPUS / family / "expected.json"
    return json.loads(path.read_text()) if path.exists() else {}


def read_bytes(path):
    data = Path(path).read_bytes()
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


def unpack(archive, folder):
    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
    return Path(folder)


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.split("\n") if line]


def cli(*arguments):
    out = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
    err = io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = run([str(argument) for argument in arguments])
    out.flush()
    return Result(code, out.buffer.getvalue().decode("utf-8", "surrogateescape"), err.getvalue())


def records(*arguments):
    result = cli(*arguments, "--json")
    assert result.code != 2, result.err
    return result.records


def statuses(*paths):
    """Return the status of each step, by its id."""
    return {row["id"]: row["status"] for row in records("ls", *paths, "--changes") if row["kind"] == "step"}


def opened(*paths):
    return Run([str(path) for path in paths]).read()


def text_at(workspace, wanted):
    return find(workspace, wanted).node.text()
