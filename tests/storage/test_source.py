import bz2
import gzip
import lzma
import sys
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from irlens_tui.model.problem import TraceError
from irlens_tui.storage import compression
from irlens_tui.storage.line_prefix import Marker
from irlens_tui.storage.log_forms import recognised_form
from irlens_tui.storage.source import ReadOptions, Source

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LINES = [b"%d %s\n" % (n, Random(n).randbytes(1500).hex().encode()) for n in range(1200)]
DATA = b"".join(LINES)
PACKINGS = {
    "plain": lambda: DATA,
    "gzip": lambda: gzip.compress(DATA, 1),
    "gzip members": lambda: b"".join(gzip.compress(line, 1) for line in LINES),
    "zstd": lambda: zstd.compress(DATA),
    "zstd with a long window": lambda: long_window(DATA),
    "xz": lambda: lzma.compress(DATA, preset=0),
    "bzip2": lambda: bz2.compress(DATA, 1),
    "zstd frames": lambda: b"".join(map(zstd.compress, LINES)),
}


def long_window(data):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 30})
    return packer.compress(data) + packer.flush()


def source_of(tmp_path, data, **options):
    (tmp_path / "input").write_bytes(data)
    return Source(str(tmp_path / "input"), ReadOptions(**options))


@pytest.mark.parametrize("packing", PACKINGS)
def test_any_range_can_be_read_in_any_order(tmp_path, packing, monkeypatch):
    monkeypatch.setattr(compression, "_CHECKPOINT_SPACING", 1 << 19)
    source = source_of(tmp_path, PACKINGS[packing]())
    random = Random(0)
    for _ in range(40):
        start = random.randrange(len(DATA))
        end = min(len(DATA), start + random.choice([0, 1, 5000, 1_500_000]))
        assert source.read(start, end) == DATA[start:end]
    assert b"".join(block.data for block in source.blocks()) == DATA
    assert source.new_faults() == []


@pytest.mark.parametrize("packing", ["gzip", "gzip members", "zstd frames"])
def test_a_late_read_is_a_seek(tmp_path, packing, monkeypatch):
    monkeypatch.setattr(compression, "_CHECKPOINT_SPACING", 1 << 19)
    source = source_of(tmp_path, PACKINGS[packing]())
    starts = []
    list(source.chunks())
    read = source.raw.read
    monkeypatch.setattr(source.raw, "read", lambda start, end: starts.append(start) or read(start, end))
    assert source.read(len(DATA) - 9, len(DATA)) == DATA[-9:]
    assert min(starts) > source.raw.size() // 2


@given(st.sampled_from([gzip.compress, zstd.compress]), st.integers(0, 19), st.floats(0.05, 0.95))
def test_a_cut_member_costs_only_its_record(tmp_path_factory, compress, at, share):
    members = [compress(line) for line in LINES[:20]]
    members[at] = members[at][: int(len(members[at]) * share)]
    source = source_of(tmp_path_factory.mktemp("cut"), b"".join(members))
    assert set(LINES[:20]) - set(source.read_all().splitlines(keepends=True)) == {LINES[at]}
    assert len(source.new_faults()) == 1


def test_what_precedes_corruption_in_one_member_is_kept(tmp_path):
    packed = gzip.compress(DATA[:60_000])
    source = source_of(tmp_path, packed[:-8] + b"\1" * 8)
    assert source.read_all().startswith(DATA[:59_000])
    assert "corrupt" in source.new_faults()[0].message


def test_a_line_over_the_limit_is_skipped_and_the_rest_read(tmp_path):
    source = source_of(
        tmp_path, gzip.compress(b"a\n" + b"x" * (5 << 20) + b"\nb\n"), max_record_bytes=1 << 20
    )
    assert [(block.data, block.skipped) for block in source.blocks()] == [
        (b"a\n", 0),
        (b"", (5 << 20) + 1),
        (b"b\n", 0),
    ]
    with pytest.raises(TraceError, match="--max-record-mb"):
        source.read_all()


@pytest.mark.parametrize("replacement", [b"ab", b"other and longer\n", None])
def test_a_file_that_shrinks_is_replaced_or_vanishes_gives_a_message(tmp_path, replacement):
    source = source_of(tmp_path, b"abcdef\n")
    assert source.read(0, 3) == b"abc"
    (tmp_path / "input").write_bytes(replacement) if replacement else (tmp_path / "input").unlink()
    with pytest.raises(TraceError, match="input: "):
        source.read(3, 6)


LOG = b"first\n\n  indented\n\tpayload\n86:   ; a label\n"


def as_read(source):
    markers = [Marker(b"first", b"first")]
    return recognised_form(source, source.read_all(), markers, lambda _, seen: b"first" in seen.split(b"\n"))[
        1
    ]


@pytest.mark.parametrize(
    "prefix",
    [
        b"[rank0]:",
        b"[rank12]: ",
        b"0: ",
        b" 7: ",
        b"0: [rank0]:",
        b"(EngineCore pid=9) (Worker pid=1) ",
        b"(Worker_TP0 pid=1) ",
        b"\x1b[1;36m(Worker pid=1)\x1b[0;0m ",
    ],
)
@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_launcher_prefixes_are_undone(tmp_path, prefix, ending):
    data = b"".join(prefix + line + ending for line in LOG.splitlines())
    assert as_read(source_of(tmp_path, data)).read_all() == LOG


def test_a_clean_log_is_left_alone(tmp_path):
    source = source_of(tmp_path, LOG)
    assert as_read(source) is source


def test_a_launchers_own_lines_may_come_first(tmp_path):
    banner = b"srun: waiting\n" * 40
    data = banner + b"".join(b"0: " + line for line in LOG.splitlines(keepends=True))
    assert as_read(source_of(tmp_path, data)).read_all() == banner + LOG
