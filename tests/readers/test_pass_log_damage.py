"""Cut, corrupt and spliced logs."""

import lzma
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import DATA, cli, opened, read_bytes

NAMES = (
    "nested_before.log",
    "nested_after.log",
    "pass_failed.log",
    "opt14_after.log.gz",
    "opt14_before.log.gz",
)
LOGS = [read_bytes(DATA / "mlir" / name) for name in NAMES]
WHOLE_HEADER = re.compile(rb"^(?:// -----//|\*\*\*) IR Dump \w+ .*(?://----- //|\*\*\*)\n", re.MULTILINE)


@settings(max_examples=100)
@given(st.sampled_from(LOGS), st.sampled_from(LOGS), st.data())
def test_damage_loses_no_other_pass(tmp_path, log, other, data):
    start = data.draw(st.integers(log.index(b" IR Dump ") + 400, len(log)))
    end = data.draw(st.integers(start, min(len(log), start + 400)) | st.just(len(log)))
    spliced = st.integers(0, len(other)).map(lambda at: other[at : at + 1500])
    path = tmp_path / "log"
    path.write_bytes(
        log[:start] + data.draw(st.binary(max_size=30) | spliced).replace(b"\0", b"") + log[end:]
    )
    result = cli("ls", path, "--changes", "--json")
    intact = len(WHOLE_HEADER.findall(log[:start])) + len(WHOLE_HEADER.findall(log[end:].partition(b"\n")[2]))
    # The two dumps of a failed pass are one step.
    assert sum(row["kind"] == "step" for row in result.records) >= intact - log.count(b" Failed")
    assert cli("show", path, "--at", "output").code == 0


@pytest.mark.parametrize(
    "filler",
    [
        b" IR Dump ",
        b"// -----// IR Dump After (' ",
        b"a.b ",
        b"\n",
        b"\n}",
        b"#a = ",
        b"x: /",
        b"\n#loc",
        b"a.",
    ],
)
def test_a_long_run_of_one_token_is_read_in_linear_time(tmp_path, filler):
    run = filler * (300_000 // len(filler)) + b"\n"
    for log in (LOGS[1], LOGS[3]):
        header = log.index(b"\n") + 1
        (tmp_path / "log").write_bytes(log + run + log[:header] + run + log)
        assert all(entry.node.text() for entry in opened(tmp_path / "log").tree.walk() if entry.node.text)


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("softmax_sm90_triton331.log.gz", b"IR Dump Before TritonGPUCoalesce"),
        ("softmax_sm90_triton331.log.gz", b"IR Dump Before Inliner"),
        ("plain_after.log", b"IR Dump After Canonicalizer"),
    ],
)
def test_a_dump_that_lost_its_header_is_reported(tmp_path, name, header):
    (tmp_path / "log").write_bytes(read_bytes(DATA / "mlir" / name).replace(header, b"", 1))
    assert "a pass may be missing" in cli("ls", tmp_path / "log").err


def test_interleaved_processes_are_named_as_the_cause(tmp_path):
    dumps = read_bytes(DATA / "mlir" / "three_kernels_gfx942.log.gz").split(b"// -----// IR")
    mixed = [dump for pair in zip(dumps[1:9], dumps[66:74], strict=True) for dump in pair]
    (tmp_path / "log").write_bytes(b"// -----// IR".join([b"", *mixed]))
    result = cli("ls", tmp_path / "log", "--changes", "--json")
    assert "several processes" in result.err
    assert {row["status"] for row in result.records if row["kind"] == "step"} == {"unknown"}


def test_a_line_like_a_triton_event_hides_no_pass(tmp_path):
    (tmp_path / "clean").write_bytes(LOGS[0])
    (tmp_path / "mixed").write_bytes(LOGS[0] + b'{"event_type":"compilation"}\n')
    clean, mixed = (cli("ls", tmp_path / name, "--json").records for name in ("clean", "mixed"))
    assert [row["id"] for row in mixed] == [row["id"] for row in clean]


def test_an_llvm_log_needs_no_final_newline_but_its_last_line_must_be_whole(tmp_path):
    log = lzma.decompress((DATA / "mlir/clang16_dbg_after.log.xz").read_bytes()).rstrip(b"\n")
    last_status = {}
    for name, content in (("clean", log + b"\n"), ("bare", log), ("cut", log[:-1])):
        (tmp_path / name).write_bytes(content)
        rows = cli("ls", "--changes", "--json", tmp_path / name).records
        last_status[name] = [row["status"] for row in rows if row["kind"] == "step"][-1]
    assert last_status == {"clean": "same", "bare": "same", "cut": "unknown"}
