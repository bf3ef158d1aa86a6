import json

import pytest

from irlens_tui.views import compile_time
from irlens_tui.views.view import Request
from tests.helpers import CORPUS, DATA, cli, needs_corpus, opened, read_bytes, records, unpack

LLAMA = DATA / "torch" / "train_llama.log.gz"
BREAKS = DATA / "torch" / "breaks.log.gz"


def rows_of(*arguments):
    return records("stats", *arguments, "--table", "time")


def seconds(microseconds):
    return round(microseconds / 1e6, 1)


def event(phase, name, time, compile_id="0/0"):
    return {"name": name, "ts": time, "ph": phase, "pid": 0, "tid": 0, "args": {"compile_id": compile_id}}


def test_self_times_add_up_to_the_outermost_spans():
    rows = rows_of(LLAMA)
    assert list(rows[0]) == ["phase", "count", "self_us", "total_us"]
    assert seconds(sum(row["self_us"] for row in rows)) == 172.8
    assert [(row["phase"], row["count"], seconds(row["self_us"])) for row in rows[:2]] == [
        ("compile_file", 31, 117.7),
        ("Scheduler.codegen", 8, 9.5),
    ]


def test_each_compile_agrees_with_torchs_own_metrics():
    for compiled in records("stats", LLAMA, "--table", "compiles"):
        totals = {row["phase"]: row["total_us"] for row in rows_of(LLAMA, "--at", compiled["id"])}
        assert totals["entire_frame_compile"] == pytest.approx(compiled["total_us"], abs=20_000)


@needs_corpus
@pytest.mark.parametrize(
    ("name", "total", "largest"),
    [
        ("train_llama_cache_hit", 7.5, ("PyCodeCache.load_by_key_path", 2.1)),
        ("vllm_released", 109.1, ("compile_file", 53.9)),
    ],
)
def test_the_corpus(name, total, largest):
    rows = rows_of(CORPUS / "torch" / "made" / f"{name}.log.gz")
    assert seconds(sum(row["self_us"] for row in rows)) == total
    assert (rows[0]["phase"], seconds(rows[0]["self_us"])) == largest


def test_a_lost_end_swallows_no_later_compile(tmp_path):
    lines = read_bytes(BREAKS).decode().split("\nV")
    lines.remove(next(own for own in lines if '"name": "dynamo",' in own and '"ph": "E"' in own))
    (tmp_path / "cut.log").write_text("\nV".join(lines))
    result = cli("stats", tmp_path / "cut.log", "--table", "time", "--json")
    counts = {row["phase"]: row["count"] for row in result.records}
    assert (counts["dynamo"], counts["entire_frame_compile"]) == (14, 15)
    assert "incomplete dynamo" in result.err
    assert rows_of(tmp_path / "cut.log", "--at", "6_1") == rows_of(BREAKS, "--at", "6_1")


def test_tlparses_events_and_a_phase_inside_itself(tmp_path):
    folder = unpack(DATA / "torch" / "tlparse_mlp.tar.xz", tmp_path)
    events = [("B", "a", 0), ("B", "a", 1), ("i", "x", 2), ("E", "a", 4), ("E", "a", 10), ("B", "hung", 11)]
    next(folder.rglob("index.html")).with_name("chromium_events.json").write_text(
        json.dumps([event(*own) for own in events])
    )
    assert [tuple(row.values()) for row in rows_of(folder)] == [("a", 2, 10, 10), ("hung", 1, None, None)]


def test_a_phase_in_another_thread_ends_none_that_it_crosses(tmp_path):
    folder = unpack(DATA / "torch" / "tlparse_mlp.tar.xz", tmp_path)
    events = [
        event("B", "load", 0),
        event("B", "compile_file", 1, "None"),
        event("B", "wait", 3),
        event("B", "compile_file", 4, "None"),
        event("E", "compile_file", 50, "None"),
        event("E", "compile_file", 60, "None"),
        event("E", "wait", 61),
        event("E", "load", 63),
    ]
    next(folder.rglob("index.html")).with_name("chromium_events.json").write_text(json.dumps(events))
    rows = [tuple(row.values()) for row in rows_of(folder)]
    assert rows == [("compile_file", 2, 57, 57), ("load", 1, 5, 63), ("wait", 1, 1, 58)]


def test_the_bars_line_up_within_76_columns():
    def rows(sections, depth):
        for section in sections:
            yield depth, section.parts
            yield from rows(section.children, depth + 1)

    tree = list(compile_time.VIEW.sections(opened(LLAMA), Request()))[3:]
    assert {2 * depth + len(parts[0][0]) for depth, parts in rows(tree, 0)} == {45}
    assert max(2 * depth + sum(len(text) for text, _ in parts) for depth, parts in rows(tree, 0)) <= 76


def test_a_run_without_events_is_unknown_not_zero():
    log = DATA / "torch" / "logs_breaks.log.gz"
    assert "TORCH_TRACE" in cli("stats", log, "--table", "time").out
    row = rows_of(BREAKS, "--against", log)[0]
    assert (row["status"], row["old_self_us"], row["delta_self_us"]) == ("unknown", None, None)
    assert {row["delta_self_us"] for row in rows_of(BREAKS, "--against", BREAKS)} == {0}
