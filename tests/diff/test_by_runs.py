"""The pairing by equal runs against the pairing by structure, which looks at every statement."""

from random import Random

import pytest

from irlens_tui.diff import by_runs
from irlens_tui.diff.compare import compare_by_structure
from irlens_tui.diff.comparison import compare_texts, count_texts
from irlens_tui.diff.document import Document
from irlens_tui.model.text import Text
from tests.diff.samples import EDITS, edited, renamed, sample
from tests.helpers import DATA, opened

SAMPLES = ["stablehlo.mlir", "llama.fx", "aot_forward.fx", "ttir", "ttgir", "llir"]
LOGS = ["gpu_after.log.gz", "opt14_O2_after.log.gz", "llc14.log.gz", "opt22_unnamed_after.log.gz"]


@pytest.fixture(autouse=True)
def short_texts_too(monkeypatch):
    monkeypatch.setattr(by_runs, "MIN_STATEMENTS", 1)


def both_ways(old, new):
    """Return the diff and the one by structure, after checking that they and the quick counts agree."""
    comparison = compare_texts(lambda: old, lambda: new)
    by_structure = compare_by_structure(Document(old), Document(new))
    assert comparison.diff.status == by_structure.status
    assert count_texts(old, new) == comparison.counts
    return comparison.diff, by_structure


def is_paired_by_runs(old, new):
    return by_runs.mark_by_runs(Document(old), Document(new)) is not None


def marked(diff):
    return diff.removed_lines, diff.added_lines, diff.moved_lines


@pytest.mark.parametrize("name", SAMPLES)
def test_one_edit_under_a_renaming_is_marked_as_by_structure(name):
    old = sample(name)
    random = Random(name)
    edits = [edited(renamed(old, random), old.dialect, kind, random) for kind in EDITS]
    texts = [Text(edit[0], old.dialect) for edit in edits if edit]
    for new in texts:
        diff, by_structure = both_ways(old, new)
        assert marked(diff) == marked(by_structure)
    assert any(is_paired_by_runs(old, new) for new in texts)


@pytest.mark.parametrize("name", SAMPLES)
def test_lines_that_are_dropped_doubled_or_moved_get_the_same_verdict(name):
    old = sample(name)
    for seed in range(6):
        random = Random(seed)
        lines = renamed(old, random).split("\n")
        plain = [at for at, line in enumerate(lines) if " = " in line and line[0] == " " and "{" not in line]
        at = random.choice(plain)
        line = lines.pop(at)
        for _ in range(seed % 3):
            lines.insert(max(plain[0], at - random.randrange(3)), line)
        both_ways(old, Text("\n".join(lines), old.dialect))


@pytest.mark.parametrize("log", LOGS)
def test_real_passes_get_the_same_verdict_and_hardly_more_marks(log):
    workspace = opened(DATA / "mlir" / log)
    pairs = filter(None, (workspace.pair(step).texts() for step in workspace.tree.steps()))
    marks = 0
    marks_by_structure = 0
    for old, new in pairs:
        if old.content != new.content and old.dialect == new.dialect and is_paired_by_runs(old, new):
            diff, by_structure = both_ways(old, new)
            marks += sum(map(len, marked(diff)))
            marks_by_structure += sum(map(len, marked(by_structure)))
    assert 0 < marks <= 1.1 * marks_by_structure


def test_machine_code_shows_an_edited_line_as_one_edit_and_counts_it_alike():
    lines = [f"  $eax = ADD32ri $eax, {number}" for number in range(8)]
    edited_lines = [*lines[:3], "  $eax = ADD32ri $ebx, 3", *lines[4:]]
    old, new = (Text("\n".join(each) + "\n", "llvm-machine") for each in (lines, edited_lines))
    diff, _ = both_ways(old, new)
    assert [(row.old, row.new) for row in diff.changes] == [(3, 3)]


def test_a_run_that_pairs_the_wrong_look_alike_marks_none_of_its_readers():
    def program(*constants):
        lines = [f"  %{name} = test.make : i32" for name in constants]
        lines += [f"  test.use{number} %b : i32" for number in range(4)]
        return Text("\n".join(["func.func @f() {", *lines, "}", ""]), "mlir")

    for old in (program("a", "b"), program("b", "a")):
        diff, _ = both_ways(old, program("b"))
        assert diff.counts.brief == "+0 -1"


def test_a_branch_whose_targets_are_swapped_is_marked_on_its_own_line():
    def program(first, second):
        lines = [f"br i1 %c, label %{first}, label %{second}"]
        lines += ["a:", "call void @f()", "br label %end", "b:", "call void @g()", "br label %end"]
        lines += ["end:", "ret void"]
        body = "".join(f"{line}\n" if line.endswith(":") else f"  {line}\n" for line in lines)
        return Text(f"define void @h(i1 %c) {{\n{body}}}\n", "llvm")

    diff, _ = both_ways(program("a", "b"), program("b", "a"))
    assert marked(diff) == ([2], [2], [])
