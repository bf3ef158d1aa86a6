import pytest
from hypothesis import given
from hypothesis import strategies as st

from irlens_tui.analysis.program.memory import live_bytes
from irlens_tui.model.program import Buffer
from irlens_tui.views import memory
from irlens_tui.views.view import Request
from tests.helpers import CORPUS, DATA, cli, needs_corpus, opened, records, unpack

FIELDS = ["id", "reserved_bytes", "peak_bytes", "peak_step", "name", "bytes", "file", "line"]


@pytest.fixture
def dump(tmp_path):
    def unpacked(name):
        folder = unpack(DATA / "xla" / f"{name}.tar.xz", tmp_path)
        return folder / name if (folder / name).is_dir() else folder

    return unpacked


def rows_of(*arguments):
    return records("stats", *arguments, "--table", "memory")


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("block_train_changed_passes", (39432, 39356, 40)),
        ("loop_jax0.4.30", (285, 188, 21)),
        ("loop_jax0.12.1", (739, 220, 20)),
    ],
)
def test_reserved_peak_and_step(dump, name, figures):
    row = next(row for row in rows_of(dump(name)) if row["id"].startswith("module_0000"))
    assert list(row) == FIELDS
    assert (row["reserved_bytes"], row["peak_bytes"], row["peak_step"]) == figures


def test_the_largest_buffers_lead_with_their_source_lines(dump):
    rows = rows_of(dump("block_train_changed_passes"))
    assert [row["bytes"] for row in rows[:6]] == [4096] * 6
    lines = {row["name"]: row["line"] for row in rows if row["bytes"] == 4096}
    assert list(lines) == sorted(lines)
    assert lines["dot.20"] == lines["broadcast_maximum_fusion"] == 20


def test_the_page_has_a_chart_and_leads_to_the_instruction(dump):
    workspace = opened(dump("block_train_changed_passes"))
    page = {"".join(text for text, _ in row.parts): row for row in memory.VIEW.sections(workspace, Request())}
    chart = [line for line in page if "│" in line or "▲" in line]
    assert len(chart) == 5
    assert max(map(len, chart)) <= 76
    assert chart[0][chart[-1].index("▲")] == "█"
    assert "step 40 of 72, dot.20" in chart[-1]
    assert "p['down']" in next(line for line in page if "copy.40" in line), "a copy shows its operand"
    target = next(row.target for line, row in page.items() if " dot.20 " in line and row.target)
    assert target.entry.node.text().content.split("\n")[target.line].lstrip().startswith("%dot.20 = ")


@given(st.lists(st.tuples(*(st.integers(0, limit) for limit in (2, 12, 8, 5, 5))), max_size=12))
def test_shared_bytes_count_once(drawn):
    buffers = [Buffer("b", "", "", *place, min(a, b), max(a, b)) for *place, a, b in drawn]

    def in_use(step):
        alive = [own for own in buffers if own.first_step <= step <= own.last_step]
        return {(own.allocation, own.offset + at) for own in alive for at in range(own.size)}

    assert live_bytes(buffers, 5) == [len(in_use(step)) for step in range(6)]


def test_missing_live_ranges_are_unknown_not_zero(dump):
    folder = dump("block_train_changed_passes")
    next(folder.glob("*live-range.txt")).unlink()
    result = cli("stats", folder, "--table", "memory", "--json")
    assert not result.records
    assert "unknown" in result.err
    assert "--xla_dump_to" in result.err


@pytest.mark.parametrize("report", ["buffer-assignment", "live-range"])
@pytest.mark.parametrize("ending", ["", "\n"])
def test_a_cut_report_is_named(dump, report, ending):
    folder = dump("block_train_changed_passes")
    path = next(folder.glob(f"*{report}.txt"))
    path.write_text(path.read_text()[:2000].rpartition("\n")[0] + ending)
    result = cli("stats", folder, "--table", "memory", "--json")
    assert (result.records, "cut off" in result.err) == ([], True)


def test_two_runs_and_jaxs_own_figure(dump):
    folder = dump("sharded_widths")
    row = rows_of(folder / "sharded256", "--against", folder / "sharded128")[0]
    assert (row["old_bytes"], row["new_bytes"], row["delta_bytes"]) == (8192, 16384, 8192)
    assert row["delta_peak_bytes"] == 44 * 1024
    # `memory_analysis()`: arguments, outputs and temporaries. The rest is constants and thread-local.
    assert 0 <= row["old_reserved_bytes"] - (13312 + 16400 + 16400) < 100


@needs_corpus
def test_a_gpu_dump(tmp_path):
    folder = unpack(CORPUS / "fresh" / "xla_gpu" / "dumps.tar.xz", tmp_path) / "run1"
    result = cli("stats", folder, "--table", "memory", "--json")
    first = result.records[0]
    assert first["reserved_bytes"] == 5705684  # As in XLA's memory usage report.
    assert (first["name"], first["bytes"], first["line"], first["peak_step"]) == (
        "gemm_fusion_dot.43",
        2 << 20,
        17,
        43,
    )
    assert first["peak_bytes"] == 5702724
    assert "unknown" not in result.err


def test_at_a_step_gives_the_rows_of_its_module(dump):
    folder = dump("block_train_changed_passes")
    assert rows_of(folder, "--at", "0005.dot_decomposer") == rows_of(folder) != []


ASSIGNMENT = """\
allocation 0: size 100, parameter 0, shape |f32[25]| at ShapeIndex {}:
 value: <0 x @0> (size=100,offset=0): f32[25]{0}
allocation 1: size 40, maybe-live-out:
 value: <1 result @0> (size=40,offset=0): f32[10]{0}
allocation 2: size 8, preallocated-temp:
 value: <2 scratch @0> (size=8,offset=0): f32[2]{0}
allocation 3: size 1000, color 1, preallocated-temp:
 value: <3 fast @1> (size=1000,offset=0): f32[250]{0:S(1)}

Total bytes used: 1148
  InstructionSequence:
    0:x
    1:scratch
    2:fast
    3:result
  BufferLiveRange:
    x{}:0-4
    scratch{}:1-2
    fast{}:2-3
    result{}:3-4
  Live ranges at 2 (peak):
"""


def test_an_output_is_always_alive_and_each_memory_space_has_its_own_peak(dump):
    folder = dump("block_train_changed_passes")
    next(folder.glob("*live-range.txt")).unlink()
    next(folder.glob("*buffer-assignment.txt")).write_text(ASSIGNMENT)
    peaks = {row["memory_space"]: (row["reserved_bytes"], row["peak_bytes"]) for row in rows_of(folder)}
    assert peaks == {0: (148, 148), 1: (1000, 1000)}
    compared = rows_of(folder, "--against", folder)
    assert {(row["memory_space"], row["new_peak_bytes"]) for row in compared} == {(0, 148), (1, 1000)}


def test_buffers_pair_through_the_diff_and_not_by_number(dump):
    folder = dump("renumbered_buffers")
    rows = rows_of(folder / "new", "--against", folder / "old")
    large = [row for row in rows if 262144 in (row["old_bytes"], row["new_bytes"])]
    assert {row["delta_bytes"] for row in large} == {0}
