"""No text is ever given out that is not the one that was indexed."""

import os
from random import Random

import pytest

from irlens_tui.model.problem import TraceError
from irlens_tui.storage import raw_file
from irlens_tui.storage.raw_file import RawFile
from irlens_tui.workspace.ids import find
from tests.helpers import opened

HLO = "HloModule m\n\nENTRY e {{\n  ROOT c = f32[] constant({})\n}}\n"


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(raw_file, "PIECE", 16)


def write_later(path, data):
    """Write as a later run does, since file times are too coarse to tell two writes of one test apart."""
    modified = path.stat().st_mtime_ns + 10**9
    path.write_bytes(data)
    os.utime(path, ns=(modified, modified))


@pytest.mark.parametrize("seed", range(40))
def test_a_read_gives_the_indexed_bytes_or_an_error(tmp_path, seed):
    random = Random(seed)
    path = tmp_path / "log"
    path.write_bytes(first := random.randbytes(200))
    file = RawFile(str(path))
    assert b"".join(file.chunks(0)) == first
    at = random.randrange(200)
    write_later(path, first[:at] + bytes([first[at] ^ 1]) + first[at + 1 :] + random.randbytes(seed % 2 * 50))
    far = (at + 100) % 200
    assert file.read(far, far + 1) == first[far : far + 1]
    with pytest.raises(TraceError, match="log: the file was rewritten"):
        file.read(max(0, at - random.randrange(40)), at + 1)
    assert file.is_outdated()


def test_growth_and_a_touch_are_no_rewrite(tmp_path):
    (path := tmp_path / "log").write_bytes(b"a" * 40)
    file = RawFile(str(path))
    file.read_once = False
    file.read(0, 99)
    for content in (b"a" * 40, b"a" * 40 + b"b" * 9):
        write_later(path, content)
        assert (file.read(0, 99), file.is_outdated(), file.is_outdated()) == (content, False, False)


def test_a_file_that_was_read_half_written_is_outdated_once_it_stops_growing(tmp_path):
    (path := tmp_path / "profile").write_bytes(b"half")
    file = RawFile(str(path))
    file.read(0, 99)
    write_later(path, b"half and the rest")
    assert [file.is_outdated(), file.is_outdated()] == [False, True]


@pytest.mark.parametrize("value", ["2", "22", ""], ids=["same size", "longer", "shorter"])
def test_a_refilled_folder_gives_no_text_of_the_new_run(tmp_path, value):
    names = ["before_optimizations", "0000.p.after_a.before_b", "cpu_after_optimizations"]
    paths = [tmp_path / f"module_0000.m.{name}.txt" for name in names]
    for path in paths:
        path.write_text(HLO.format(1))
    entry = find(opened(tmp_path), "after_optimizations")
    for path in paths:
        write_later(path, HLO.format(value).encode())
    with pytest.raises(TraceError, match="was rewritten"):
        entry.node.text()
