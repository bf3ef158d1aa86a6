import gzip
import os
import stat

import pytest

from irlens_tui.readers.triton.index import Indexer
from irlens_tui.storage import index_cache
from tests.helpers import DATA, cli, read_bytes

BEFORE, AFTER = (read_bytes(DATA / f"triton/norm_{name}.ndjson.gz") for name in ("before", "after"))


@pytest.fixture
def scanned(monkeypatch):
    """Collect the sizes of the blocks that had to be indexed."""
    sizes = []
    index = Indexer.index
    monkeypatch.setattr(index_cache, "MIN_INPUT_BYTES", 0)
    monkeypatch.setattr(
        Indexer, "index", lambda self, block: sizes.append(len(block.data)) or index(self, block)
    )
    return sizes


@pytest.fixture
def trace(tmp_path, scanned):
    (tmp_path / "trace").write_bytes(BEFORE)
    cli("stats", tmp_path / "trace")
    scanned.clear()
    return tmp_path / "trace"


def cached_files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def scanned_for_the_right_answer(trace, scanned):
    result = cli("ls", trace, "--json"), cli("stats", trace, "--json")
    size = sum(scanned)
    assert result == (cli("ls", trace, "--json", "--no-cache"), cli("stats", trace, "--json", "--no-cache"))
    return size


def test_the_second_time_nothing_is_scanned(trace, scanned, private_cache):
    assert scanned_for_the_right_answer(trace, scanned) == 0
    (file,) = cached_files(private_cache)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert os.listdir(trace.parent) == ["trace"]


def test_a_file_that_grew_is_resumed(trace, scanned):
    with trace.open("ab") as file:
        file.write(AFTER)
    assert scanned_for_the_right_answer(trace, scanned) == len(AFTER)


def test_a_gzip_that_grew_is_resumed(tmp_path, scanned):
    (tmp_path / "t").write_bytes(gzip.compress(BEFORE))
    cli("stats", tmp_path / "t")
    scanned.clear()
    with (tmp_path / "t").open("ab") as file:
        file.write(gzip.compress(AFTER))
    assert scanned_for_the_right_answer(tmp_path / "t", scanned) == len(AFTER)


def test_a_half_written_record_is_read_again_once_finished(tmp_path, scanned):
    (tmp_path / "t").write_bytes(BEFORE[:-100])
    assert "cut or corrupt" in cli("stats", tmp_path / "t").err
    assert "cut or corrupt" in cli("stats", tmp_path / "t").err
    with (tmp_path / "t").open("ab") as file:
        file.write(BEFORE[-100:])
    scanned.clear()
    assert 0 < scanned_for_the_right_answer(tmp_path / "t", scanned) < 20_000


@pytest.mark.parametrize(
    "content",
    [AFTER + AFTER, BEFORE[: BEFORE.index(b"\n") + 1], BEFORE.replace(b'"num_warps":4', b'"num_warps":8')],
    ids=["longer", "truncated", "same size"],
)
def test_a_replaced_file_is_noticed(trace, scanned, content):
    trace.write_bytes(content)
    assert scanned_for_the_right_answer(trace, scanned) == len(content)


@pytest.mark.parametrize(
    "damage",
    [
        lambda d: d[:-9],
        lambda d: d.replace(b"copy_kernel", b"cozy_kernel"),
        lambda d: b"",
        lambda d: b"\x80\x04junk",
    ],
)
def test_a_damaged_cache_is_silently_rebuilt(trace, scanned, private_cache, damage):
    (file,) = cached_files(private_cache)
    file.write_bytes(damage(file.read_bytes()))
    assert scanned_for_the_right_answer(trace, scanned) == len(BEFORE)


def test_an_unwritable_cache_costs_only_the_cache(trace, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(trace))
    result = cli("stats", trace)
    assert (result.code, result.err) == (0, "")


def test_no_cache_writes_nothing(tmp_path, scanned, private_cache):
    (tmp_path / "t").write_bytes(BEFORE)
    cli("stats", tmp_path / "t", "--no-cache")
    assert cached_files(private_cache) == []


def test_the_cache_is_bounded(tmp_path, trace, private_cache, monkeypatch):
    monkeypatch.setattr(index_cache, "MAX_CACHE_BYTES", 5 * cached_files(private_cache)[0].stat().st_size)
    for number in range(8):
        (tmp_path / f"t{number}").write_bytes(BEFORE)
        cli("stats", tmp_path / f"t{number}")
    assert 1 < len(cached_files(private_cache)) <= 5


def test_an_edit_in_the_middle_just_before_an_append_is_noticed(tmp_path, scanned):
    (trace := tmp_path / "t").write_bytes(BEFORE * 40)
    cli("stats", trace)
    scanned.clear()
    edited = BEFORE.replace(b"copy_kernel", b"cozy_kernel", 1)
    trace.write_bytes(BEFORE * 30 + edited + BEFORE * 9 + AFTER)
    assert len(BEFORE * 10) < scanned_for_the_right_answer(trace, scanned) < len(BEFORE * 40)


def test_a_failed_write_leaves_no_file(tmp_path, scanned, private_cache, monkeypatch):
    def refuse(source, target):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", refuse)
    (tmp_path / "t").write_bytes(BEFORE)
    assert (cli("stats", tmp_path / "t").code, cached_files(private_cache)) == (0, [])
