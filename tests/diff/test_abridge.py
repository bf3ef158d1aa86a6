"""Modules that are compared without their equal definitions, against the comparison of every statement."""

import re
from functools import cache
from random import Random

import pytest

from irlens_tui.diff import abridge
from irlens_tui.diff.compare import compare_by_structure, mark_abridged
from irlens_tui.diff.comparison import changed_lines, compare_texts, count_texts
from irlens_tui.diff.document import Document
from irlens_tui.model.text import Text
from tests.helpers import DATA, opened

LOGS = ["gpu_after.log.gz", "nested_after.log", "opt14_O2_after.log.gz", "clang16_dbg_after.log.xz"]
OUTER_NAME = re.compile(r"@[\w.]+|[#!]\d+|#map\d*")


@pytest.fixture(autouse=True)
def however_little_is_left_out(monkeypatch):
    monkeypatch.setattr(abridge, "MIN_LEFT_OUT", 0)


def checked_counts(old, new):
    """Return the counts, after checking them against the diff, blame's lines and the pairing by structure."""
    counts = count_texts(old, new)
    comparison = compare_texts(lambda: old, lambda: new)
    assert counts == comparison.counts
    if comparison.diff:
        assert counts.status == compare_by_structure(Document(old), Document(new)).status
        changes = changed_lines(Document(old), Document(new))
        assert sorted({line + 1 for _, lines in changes for line in lines}) == comparison.diff.added_lines
    return counts


def is_abridged(old, new):
    return mark_abridged(Document(old), Document(new)) is not None


def llvm(*definitions):
    return Text("\n".join(definitions) + "\n", "llvm")


def function(name, *instructions, after_arguments=""):
    body = "".join(f"  {instruction}\n" for instruction in instructions)
    return f"define internal void @{name}(){after_arguments} {{\n{body}  ret void\n}}\n"


def mlir(*members, aliases=""):
    return Text(aliases + "module {\n" + "".join(members) + "}\n", "mlir")


def member(name, op, kind="func.func private"):
    return f"  {kind} @{name}() {{\n    {op}\n  }}\n"


def test_a_function_that_both_have_is_not_parsed():
    same = function("same", "call void @ext(i32 7)")
    old, new = (llvm(same, function("f", f"call void @ext(i32 {number})")) for number in (1, 2))
    texts, _ = mark_abridged(Document(old), Document(new))
    assert "i32 7" not in texts.new.document.text.content
    assert checked_counts(old, new).brief == "+1 -1"
    assert compare_texts(lambda: old, lambda: new).diff.added_lines == [7]


def test_two_callees_that_trade_their_bodies_change_the_caller_that_is_left_out():
    caller = function("main", "call void @a()")
    one, two = ("call void @ext(i32 1)", "call void @ext(i32 2)")
    old = llvm(caller, function("a", one), function("b", two))
    new = llvm(caller, function("a", two), function("b", one))
    assert checked_counts(old, new).status == "changed"


@pytest.mark.parametrize(
    ("definitions", "use"),
    [
        ("@a = private global i32 0\n@b = private global i32 0", "store i32 1, ptr @{}"),
        ("%a = type { i32 }\n%b = type { i32 }", "%x = alloca %{}"),
        ("!0 = distinct !{}\n!1 = distinct !{}", "fence seq_cst, !scope !{}"),
        ("", "fence seq_cst, !scope !{}"),
    ],
    ids=["globals", "types", "metadata", "metadata that is not printed"],
)
def test_using_a_twin_is_no_renaming_if_what_is_left_out_tells_them_apart(definitions, use):
    first, second = "01" if "!" in use else "ab"
    both = function("g", use.format(first), use.format(second).replace("%x", "%y"))
    old, new = (llvm(both, function("f", use.format(name)), definitions) for name in (first, second))
    assert checked_counts(old, new).status == "changed"


def test_a_table_entry_counts_though_only_an_equal_function_uses_it():
    functions = (function("f", after_arguments=" #0"), function("g"))
    old, new = (llvm(*functions, f"attributes #0 = {{ {word} }}") for word in ("nounwind", "cold"))
    assert is_abridged(old, new)
    assert checked_counts(old, new).brief == "+1 -1"


def test_an_entry_that_one_function_stops_using_is_not_removed_while_another_uses_it():
    rest = (function("g", "fence seq_cst, !scope !0"), '!0 = !{!"a"}')
    old = llvm(function("f", "fence seq_cst, !scope !0"), *rest)
    new = llvm(function("f", "fence seq_cst"), *rest)
    assert is_abridged(old, new)
    assert checked_counts(old, new).brief == "+1 -1"


def test_aliases_that_trade_their_meanings_change_an_equal_function():
    members = (member("f", "test.op {map = #a}"), member("g", "test.other {map = #b}"), member("h", "return"))
    maps = ("affine_map<(d0) -> (d0)>", "affine_map<(d0) -> (0)>")
    old, new = (mlir(*members, aliases=f"#a = {a}\n#b = {b}\n") for a, b in (maps, maps[::-1]))
    assert checked_counts(old, new).status == "changed"


def test_an_op_that_moves_past_an_executable_that_is_left_out_has_moved():
    executable = member("e", "test.op", kind="hal.executable private")
    table = "  test.table @t\n"
    assert checked_counts(mlir(table, executable), mlir(executable, table)).moved == 1


def test_blame_can_pass_over_the_lines_of_equal_functions():
    same = function("same", "call void @ext(i32 7)")
    old, new = (Document(llvm(same, function("f", f"call void @ext(i32 {number})"))) for number in (1, 2))
    assert abridge.are_in_equal_definitions(old, new, [1], [1])
    assert not abridge.are_in_equal_definitions(old, new, [1], [1, 6])


@cache
def real_pairs(log):
    workspace = opened(DATA / "mlir" / log)
    pairs = filter(None, (workspace.pair(step).texts() for step in workspace.tree.steps()))
    return [(old, new) for old, new in pairs if old.dialect == new.dialect != "llvm-machine"]


@pytest.mark.parametrize("log", ["gpu_after.log.gz", "clang16_dbg_after.log.xz"])
def test_real_passes_get_the_same_verdict(log):
    abridged = [pair for pair in real_pairs(log) if pair[0].content != pair[1].content and is_abridged(*pair)]
    assert abridged
    for old, new in abridged:
        checked_counts(old, new)


def mutated(content, random):
    """Let two outer names trade places in a stretch of lines, or move or drop a line."""
    lines = content.split("\n")
    start, end = sorted(random.choices(range(len(lines)), k=2))
    names = sorted(set(OUTER_NAME.findall(content)))
    first = random.choice(names)
    second = random.choice([name for name in names if name[0] == first[0]])
    traded = {first: second, second: first}
    match random.choice(["trade", "trade", "trade everywhere", "move", "drop"]):
        case "trade":
            lines[start:end] = [OUTER_NAME.sub(lambda m: traded.get(m[0], m[0]), t) for t in lines[start:end]]
        case "trade everywhere":
            lines = [OUTER_NAME.sub(lambda m: traded.get(m[0], m[0]), text) for text in lines]
        case "move" if not lines[start].endswith("{"):
            lines.insert(end, lines.pop(start))
        case "drop":
            del lines[start]
    return "\n".join(lines)


@pytest.mark.parametrize("log", LOGS)
def test_mutated_modules_get_the_same_verdict(log):
    random = Random(log)
    modules = [new for _, new in real_pairs(log) if len(re.findall(r"define |func ", new.content)) > 1]
    abridged = 0
    for _ in range(40):
        old = random.choice(modules)
        new = old._replace(content=mutated(old.content, random))
        if new != old and not Document(new).damaged and is_abridged(old, new):
            abridged += 1
            checked_counts(old, new)
    assert abridged
