"""Counts that are kept between runs, and counted on several cores."""

import os
import subprocess
import sys

import pytest

from irlens_tui.analysis.pattern import Pattern
from irlens_tui.model.text import split_lines
from irlens_tui.workspace import count_cache, parallel
from tests.helpers import DATA, records, unpack


@pytest.fixture
def dump(tmp_path, monkeypatch):
    monkeypatch.setattr(count_cache, "MIN_SECONDS", 1e-9)
    return unpack(DATA / "xla/block_train_changed_passes.tar.xz", tmp_path)


@pytest.fixture
def counted(monkeypatch):
    """Collect the unequal pairs that were counted, rather than looked up."""
    pairs = []
    count_texts = count_cache.count_texts

    def count(old, new):
        if old.content != new.content:
            pairs.append((old, new))
        return count_texts(old, new)

    monkeypatch.setattr(count_cache, "count_texts", count)
    monkeypatch.setattr(parallel, "MAX_PROCESSES", 1)
    return pairs


def test_only_the_steps_beside_an_edited_file_are_counted_again(dump, counted):
    first = records("ls", dump, "--changes")
    assert counted
    counted.clear()
    assert records("ls", dump, "--changes") == first
    assert not counted
    path = next(dump.rglob("*.after_dot_decomposer.*"))
    stamp = path.stat()
    path.write_text(path.read_text().replace(" subtract(", " multiply(", 1))
    os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    again = records("ls", dump, "--changes")
    assert len(counted) == 2
    assert first != again == records("ls", dump, "--changes", "--no-cache")


@pytest.mark.parametrize("fault", ["damage", "version"])
def test_a_damaged_or_older_cache_is_not_used(dump, counted, private_cache, monkeypatch, fault):
    first = records("ls", dump, "--changes")
    total = len(counted)
    (path,) = private_cache.rglob("counts-*")
    if fault == "damage":
        path.write_bytes(path.read_bytes().replace(b'"changed",1', b'"changed",2'))
    else:
        monkeypatch.setattr(count_cache.CountCache, "_version", 7)
    assert records("ls", dump, "--changes") == first
    assert len(counted) == 2 * total


def test_no_cache_writes_nothing(dump, private_cache):
    records("ls", dump, "--changes", "--no-cache")
    assert not list(private_cache.rglob("counts-*"))


FORKING = """
import os, time
from irlens_tui.workspace import parallel
os.sched_getaffinity = lambda _: range({cores})
parallel._SECONDS_ALONE, parallel._BATCH, first = 0, 25, os.getpid()
def work(number):
    time.sleep(0.002)
    if os.getpid() != first and number == 49:
        os._exit(1)
    return 1 / (60 - number), os.getpid()
done = []
try:
    for item, result in parallel.in_parallel(work, range(70)):
        done.append((item, *result))
except ZeroDivisionError:
    assert [each[:2] for each in done] == [(n, 1 / (60 - n)) for n in range(60)]
    print(len({{each[2] for each in done}}) > 1)
"""


@pytest.mark.parametrize("cores", [1, 2, 3, 64])
def test_forks_keep_the_order_and_an_error_comes_in_its_turn(cores):
    """In a process of its own, since one with threads does not fork. One fork dies on the way."""
    output = subprocess.check_output([sys.executable, "-c", FORKING.format(cores=cores)], text=True)
    assert output == f"{cores > 1}\n"


@pytest.mark.parametrize("pattern", ["a", "b|c", "", "a|", "a b", "\r", "a.c"])
@pytest.mark.parametrize("content", ["", "\n", "a", "a b a\n\nc\r\nabc", "\n\nb\nb\n"])
def test_searching_a_whole_text_finds_the_same_lines(pattern, content):
    assert Pattern(pattern).matching_in(content) == Pattern(pattern).matching(split_lines(content))
