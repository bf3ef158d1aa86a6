"""A new writer, prefix or producer is noticed wherever in a log it starts, and however the log arrives."""

import gzip
import random

import pytest

from irlens_tui.storage import index_cache, writer_lines
from irlens_tui.storage.source import ReadOptions
from irlens_tui.workspace.run import Run
from tests.helpers import DATA, DEMO, cli, opened, read_bytes, statuses
from tests.storage.test_prefixes import interleaved, pass_log, prefixed, saved

CHATTER = "step done, loss 0.25\n" * 60_000
FIRST = pass_log("addi", "muli")
SECOND = pass_log("subi", "subi", "xori")
TORCH = read_bytes(DATA / "torch" / "logs_mlp.log.gz").decode()


def behind(prefix, text):
    return "".join(prefixed(text, prefix))


def texts(run):
    return {step.id: step.node.text().content for step in run.tree.steps()}


def alone(tmp_path, log, under=""):
    plain = texts(opened(saved(tmp_path, log, "alone.log")))
    return {under + step: text for step, text in plain.items()}


def followed(path, parts):
    path.write_text("")
    run = Run([str(path)], ReadOptions(follow=True))
    for part in parts:
        with path.open("a") as file:
            file.write(part)
        run.loader.poll()
        run.loader.finish()
    return run


@pytest.mark.parametrize("ranks", [41, 64, 1500])
@pytest.mark.parametrize("prefix", ["{who:4}: ", "[rank{who}]:"])
def test_many_ranks_in_step_stay_apart(tmp_path, ranks, prefix):
    run = opened(saved(tmp_path, interleaved(prefix, *[FIRST] * (ranks - 1), SECOND)))
    expected = alone(tmp_path, SECOND, f"rank_{ranks - 1}/")
    for step, text in alone(tmp_path, FIRST).items():
        expected.update({f"rank_{rank}/{step}": text for rank in range(ranks - 1)})
    assert texts(run) == expected


@pytest.mark.parametrize(
    ("before", "after", "first", "second"),
    [
        ("[rank0]:", "[rank1]:", "rank_0/", "rank_1/"),
        ("[rank0]:", "(Worker pid=7) ", "rank_0/", "Worker_pid=7/"),
        ("", "3: ", "no_prefix/", "rank_3/"),
        ("3: ", "", "rank_3/", "no_prefix/"),
        ("3: ", "3: [gw1] ", "rank_3/", "3_gw1/"),
    ],
)
@pytest.mark.parametrize("gap", ["", CHATTER], ids=["early", "late"])
def test_a_new_writer_or_prefix_gives_the_same_ids_early_and_late(
    tmp_path, before, after, first, second, gap
):
    path = saved(tmp_path, [behind(before, FIRST + gap), behind(after, SECOND)])
    assert texts(opened(path)) == alone(tmp_path, FIRST, first) | alone(tmp_path, SECOND, second)


@pytest.mark.parametrize("into_header", [10, 50, 70])
def test_a_prefix_may_start_where_a_block_ends(tmp_path, into_header):
    start = (FIRST + CHATTER)[: (1 << 20) - into_header - 1] + "\n"
    assert statuses(saved(tmp_path, [start, behind("3: ", SECOND)]))["rank_3/f/p0"] == "unknown"


def test_a_label_is_not_taken_for_another_writers_prefix(tmp_path):
    llvm = read_bytes(DATA / "mlir" / "opt14_O2_after.log.gz").decode()
    path = saved(tmp_path, [behind("gpu1: ", FIRST), llvm])
    assert texts(opened(path)) == alone(tmp_path, FIRST, "gpu1/") | alone(tmp_path, llvm, "no_prefix/")


@pytest.mark.parametrize("seed", range(8))
def test_a_followed_log_ends_as_the_whole_one_does(tmp_path, seed):
    ranks = "".join(interleaved("{who}: ", SECOND, FIRST, SECOND))
    log = FIRST + TORCH + ranks + behind("(Worker pid=7) ", FIRST)
    rng = random.Random(seed)
    cuts = sorted([*rng.sample(range(len(log)), 5), *rng.sample(range(len(FIRST + TORCH), len(log)), 40)])
    parts = [log[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    assert texts(followed(tmp_path / "live.log", parts)) == texts(opened(saved(tmp_path, log)))


def test_an_entry_stays_the_same_when_it_gains_its_rank(tmp_path):
    path = tmp_path / "live.log"
    run = followed(path, [behind("0: ", FIRST)])
    step = next(run.tree.steps())
    assert step.id == "f/p0"
    with path.open("a") as file:
        file.write(behind("1: ", SECOND))
    run.loader.poll()
    run.loader.finish()
    assert next(run.tree.steps()) is step
    assert step.id == "rank_0/f/p0"


@pytest.mark.parametrize("name", ["job.log", "job.log.gz"])
@pytest.mark.parametrize("opening", [TORCH, ""], ids=["second producer", "first producer"])
def test_a_change_far_into_a_log_in_a_folder_is_found(tmp_path, name, opening):
    for side, op in ("old", "muli"), ("new", "subi"):
        data = (opening + CHATTER * 8 + pass_log("addi", op)).encode()
        (tmp_path / side).mkdir()
        (tmp_path / side / name).write_bytes(gzip.compress(data, 1) if name.endswith(".gz") else data)
    assert cli("diff", tmp_path / "old", tmp_path / "new").code == 1


@pytest.mark.parametrize("late", [TORCH, behind("3: ", SECOND), SECOND.replace("\n", "\r\n")], ids=range(3))
def test_a_cached_start_finds_what_came_late(tmp_path, monkeypatch, late):
    monkeypatch.setattr(index_cache, "MIN_INPUT_BYTES", 0)
    path = saved(tmp_path, [FIRST, CHATTER * 2])
    Run([str(path)], ReadOptions(cache=True)).read()
    with path.open("a", newline="") as file:
        file.write(late)
    for _ in range(2):
        assert texts(Run([str(path)], ReadOptions(cache=True)).read()) == texts(opened(path))


def test_lines_beyond_the_memory_limit_are_kept_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(writer_lines, "_MOST_BYTES_IN_MEMORY", 0)
    path = saved(tmp_path, interleaved("{who}: ", FIRST, SECOND))
    assert texts(opened(path)) == alone(tmp_path, FIRST, "rank_0/") | alone(tmp_path, SECOND, "rank_1/")


def test_an_unusable_temporary_folder_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(writer_lines, "_MOST_BYTES_IN_MEMORY", 0)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    result = cli("diff", saved(tmp_path, interleaved("{who}: ", FIRST, SECOND)))
    assert result.code == 2
    assert "TMPDIR" in result.err


def test_a_log_copied_from_a_terminal_loses_its_padding(tmp_path):
    path = saved(tmp_path, [f"{line:80}\n" for line in FIRST.splitlines()])
    assert texts(opened(path)) == alone(tmp_path, FIRST)


def test_a_followed_log_may_start_its_trace_late(tmp_path):
    run = followed(tmp_path / "live.log", [CHATTER, CHATTER + FIRST[:30], FIRST[30:]])
    assert texts(run) == alone(tmp_path, FIRST)


SAVED_FORMS = {
    "cr": lambda lines: [line + b"\r" for line in lines],
    "mixed": lambda lines: [line + (b"\n" if n % 3 else b"\r\n") for n, line in enumerate(lines)],
    "late crlf": lambda lines: [
        line + b"\r" * (n > 0.9 * len(lines)) + b"\n" for n, line in enumerate(lines)
    ],
    "trailing space": lambda lines: [line + b" \n" for line in lines],
}


@pytest.mark.parametrize("form", SAVED_FORMS)
@pytest.mark.parametrize(
    "sample",
    [
        DATA / "mlir" / "nested_after.log",
        DATA / "mlir" / "opt14_O2_after.log.gz",
        DATA / "torch" / "logs_mlp.log.gz",
        DATA / "torch" / "odd_cases.log.gz",
        DATA / "triton" / "norm_after.ndjson.gz",
        DATA / "xla" / "dump_to_stdout.log.gz",
        DEMO / "nvfuser" / "softmax.log.gz",
    ],
    ids=lambda path: path.name,
)
def test_other_line_ends_and_trailing_spaces_give_the_same_texts(tmp_path, sample, form):
    lines = read_bytes(sample).removesuffix(b"\n").split(b"\n")
    path = tmp_path / "saved.log"
    path.write_bytes(b"".join(SAVED_FORMS[form](lines)))
    assert texts(opened(path)) == texts(opened(sample))
