"""`cosmetic` is a claim of proof. These tests rename and edit real texts to hold it to that."""

import random
import re
from functools import cache

import pytest

from irlens_tui.dialects import named
from irlens_tui.diff.comparison import compare_texts
from irlens_tui.diff.document import Document
from irlens_tui.diff.matching import NONE
from irlens_tui.diff.summary import summarise
from irlens_tui.diff.words import compact
from irlens_tui.model.text import Text, split_lines
from tests.helpers import DATA, DEMO, opened

NAME = r"(?<![\w.])([Tibdf])(\d+)(?=_|\b)"
AXIS = r"(\b[irb](?:[A-Z]+|\w+Idx\.[xyz]))(\d+)(?=\{)"
SEEDS = range(3)


@cache
def samples():
    """Collect each different text of the samples."""
    folder = DATA / "nvfuser"
    workspace = opened(DEMO / "nvfuser", folder / "segments.log.gz", *folder.glob("*.dot*"))
    texts = [step.node.text() for step in workspace.tree.steps()]
    return sorted({(t.content, t.dialect) for t in texts if t.dialect.startswith("nvfuser")})


def diff(old, new, dialect="nvfuser"):
    return compare_texts(lambda: Text(old, dialect), lambda: Text(new, dialect)).diff


def explained_names(content, dialect):
    """Return the names that a text declares or assigns. It says nothing of what the others are."""
    if dialect == "nvfuser-graph":
        return {match[0] for match in re.finditer(NAME, content)}
    inputs = re.findall(r"^Inputs:\n((?: .*\n)*)|^%Kernel (.*?) -> ", content, re.MULTILINE)
    declared = {match[0] for match in re.finditer(NAME, "".join(map("".join, inputs)))}
    assigned = re.findall(r"^ *(?:FOR (i\d+) |(T\d+)_.*\s+= |([ibdf]\d+) = )", content, re.MULTILINE)
    return declared | set(map("".join, assigned))


def renamed(content, dialect, rng):
    names = explained_names(content, dialect)
    numbers = {}
    fresh = iter(rng.sample(range(20_000, 30_000), 2000))

    def number(name):
        return numbers.get(name) or numbers.setdefault(name, next(fresh))

    content = re.sub(AXIS, lambda m: f"{m[1]}{number(m[2])}", content)
    return re.sub(NAME, lambda m: f"{m[1]}{number(m[0])}" if m[0] in names else m[0], content)


def replacing(pattern, replacement):
    def edit(lines, at):
        lines[at] = re.sub(pattern, replacement, lines[at], count=1)

    return edit


def swap_operands(lines, at):
    second = re.fullmatch(r"( +[-/*+] )(.*);", lines[at])
    first = re.fullmatch(r"( += )(.*)", lines[at - 1])
    if first and second:
        lines[at - 1] = first[1] + second[2]
        lines[at] = f"{second[1]}{first[2]};"
    else:
        lines[at] = re.sub(r"(= \w+\()(T\d+), ([\w.]+)\)", r"\1\3, \2)", lines[at])


def rewire(lines, at):
    if operand := re.search(r"= (?:\w+\( ?)?(T\d+)", lines[at]):
        other = next(name for name in re.findall(r"\bT\d+", "\n".join(lines)) if name != operand[1])
        lines[at] = lines[at][: operand.start(1)] + other + lines[at][operand.end(1) :]


EDITS = {
    "swap": swap_operands,
    "rewire": rewire,
    "constant": replacing(r"(?<=[{( ])(\d+)(?=[}).])", r"\g<1>7"),
    "dtype": replacing("_float", "_double"),
    "memory": replacing(r"(?<=\d)_l", "_s"),
    "axis kind": replacing(r"\biS", "rS"),
    "mapping": replacing(r"threadIdx\.x", "threadIdx.y"),
    "attribute": replacing("false", "true"),
    "operator": replacing(r"^( +)[-*] ", r"\1+ "),
    "scalar type": replacing(r"\bi(\d+)", r"d\1"),
}


def covered(result):
    """Return the lines of each side that stand in some row."""
    sides = ((result.old, [row.old for row in result.rows]), (result.new, [row.new for row in result.rows]))
    return [sorted(n for i in own if i != NONE for n in side.statements[i].lines) for side, own in sides]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_consistent_renaming_is_cosmetic(seed):
    rng = random.Random(seed)
    assert len(samples()) > 30
    for content, dialect in samples():
        assert diff(content, renamed(content, dialect, rng), dialect).status == "cosmetic"


@pytest.mark.parametrize("kind", EDITS)
def test_a_renaming_and_one_edit_is_changed_at_that_line(kind):
    rng = random.Random(kind)
    tried = 0
    for content, dialect in rng.sample(samples(), 25):
        before = split_lines(renamed(content, dialect, rng))
        for at in rng.sample(range(len(before)), len(before)):
            lines = before.copy()
            EDITS[kind](lines, at)
            if lines != before:
                result = diff(content, "\n".join(lines) + "\n", dialect)
                tried = tried + 1
                assert at + 1 in result.added_lines, (before[at], lines[at])
                assert covered(result) == [list(range(len(lines)))] * 2
                break
    assert tried > 5


def test_every_line_of_any_two_texts_is_in_their_diff():
    texts = [content for content, dialect in samples() if dialect == "nvfuser"]
    rng = random.Random(0)
    for old, new in (rng.sample(texts, 2) for _ in range(25)):
        assert covered(diff(old, new)) == [list(range(text.count("\n"))) for text in (old, new)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        # Nothing says what T0 and T1 are, so their names are all that tells them apart.
        (
            "T2_l[iS4{8}]\n = T0_g[iS0{8}]\n - T1_g[iS1{8}];\n",
            "T2_l[iS4{8}]\n = T1_g[iS1{8}]\n - T0_g[iS0{8}];\n",
        ),
        ("i1 = 1;\ni1 = 2;\n", "i1 = 1;\ni2 = 2;\n"),
        ("FOR i1 in iS1{8}:\n  i2 = 1;\n  i3 = 2;\n", "FOR i1 in iS1{8}:\n  i2 = 1;\ni3 = 2;\n"),
        ("Inputs:\n  T0_g[iS0{i0}, iS1{i1}]\n", "Inputs:\n  T0_g[iS0{i0}, iS1{i0}]\n"),
        ("Inputs:\n  i1\n  i2\nOutputs:\ni3 = i1 - i2;\n", "Inputs:\n  i1\n  i2\nOutputs:\ni3 = i2 - i1;\n"),
    ],
)
def test_what_only_looks_like_a_renaming(old, new):
    assert diff(old, new).status == "changed"


def test_a_drawing_says_which_extents_are_equal():
    old = "T0 = input : [iS(i0), iS(i1)]\n"
    new = "T0 = input : [iS(i0), iS(i0)]\n"
    assert diff(old, new, "nvfuser-graph").status == "changed"


def findings(name):
    workspace = opened(DEMO / "nvfuser")
    step = next(step for step in workspace.tree.steps() if step.node.name == name)
    return summarise(workspace.pair(step).compare().diff)


def test_one_cause_does_not_flood_the_diff():
    assert findings("FMinFMaxPromotionPass") == ["reduction: attribute changed"]  # T5 became T13, too
    assert findings("replaceSymbolicSizes") == ["type or layout only ×13"]
    assert all(" → " in finding for finding in findings("insertAllocations"))  # only new statements
    assert "sub: nested differently" in findings("LoopNestGenerator")


def test_a_statement_of_several_lines_is_shown_on_one_with_its_op_first():
    text = (
        "T1_l_float[rS2{i0}](Avg),\nT2_l_float[rS3{i0}](Var)\n = Welford ( T0_g_float[iS0{i0}](Avg), \n"
        "  allreduce = false )\nT3_g_float[]\n   = T1_l_float[rS2{i0}]\n   - T2_l_float[rS3{i0}];\n"
    )
    document = Document(Text(text, "nvfuser"))
    assert [(s.op, s.span) for s in document.statements] == [("Welford", 4), ("sub", 3)]
    assert compact(document, 1) == "T3 = T1 - T2 : g_float[]"


@pytest.mark.parametrize("dialect", ["nvfuser", "nvfuser-graph"])
def test_colours(dialect):
    line = "T7 = sub(T6, 0.5) : l_float[iS15{i0}]"
    tokens = [(text, str(kind)) for _, kind, text in named(dialect).lexer().get_tokens_unprocessed(line)]
    assert "".join(text for text, _ in tokens) == line
    assert [dict(tokens)[text] for text in ("T6", "sub", "iS15")] == [
        "Token.Name.Variable",
        "Token.Keyword",
        "Token.Keyword.Type",
    ]
