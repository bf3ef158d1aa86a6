"""The pairing by name against the pairing by structure, which takes no name on trust."""

import re
from contextlib import suppress
from dataclasses import fields, replace
from random import Random

import pytest

from irlens_tui.dialects import named
from irlens_tui.diff import by_name, document
from irlens_tui.diff.compare import compare_by_structure
from irlens_tui.diff.comparison import compare_texts, count_texts
from irlens_tui.diff.document import Document
from irlens_tui.ir.outline import Body, NotPlain
from irlens_tui.model.text import Text, split_lines
from tests.diff.samples import EDITS, NAMES, edited, sample
from tests.helpers import CORPUS, DATA, opened, unpack

_DEFINED = re.compile(r"^  (?:ROOT )?(%[\w.\-]+) = ", re.MULTILINE)
_COMPUTATION = re.compile(r"^(%[\w.\-]+) \(", re.MULTILINE)
_NAME = re.compile(r"%[\w.\-]+")


@pytest.fixture(autouse=True)
def short_texts_too(monkeypatch):
    monkeypatch.setattr(by_name, "MIN_CHARACTERS", 0)


def passes_of(archive, folder):
    """Collect the old and new text of each step that changed a byte."""
    unpack(archive, folder)
    workspace = opened(folder)
    texts = (workspace.pair(step).texts() for step in workspace.tree.steps())
    return [
        (old.content, new.content)
        for old, new in filter(None, texts)
        if old.content != new.content and old.dialect == new.dialect == "hlo"
    ]


@pytest.fixture(scope="module")
def passes(tmp_path_factory):
    return passes_of(DATA / "xla/block_train_changed_passes.tar.xz", tmp_path_factory.mktemp("dump"))


def _fields(parsed):
    statements = [replace(statement, operands=tuple(statement.operands)) for statement in parsed.statements]
    return [statements, *(getattr(parsed, field.name) for field in fields(parsed)[1:])]


def both_ways(old, new):
    """Return the diff and the one by structure, after checking that they and the quick counts agree."""
    old = Text(old, "hlo")
    new = Text(new, "hlo")
    comparison = compare_texts(lambda: old, lambda: new)
    by_structure = compare_by_structure(Document(old), Document(new))
    if outline := comparison.new.outline:
        with suppress(NotPlain):
            assert _fields(outline.parsed()) == _fields(named("hlo").parse(split_lines(new.content)))
    assert count_texts(old, new) == comparison.counts
    assert comparison.diff.status == by_structure.status
    return comparison.diff, by_structure


def is_paired_by_name(old, new):
    return by_name.pair_by_name(Document(Text(old, "hlo")), Document(Text(new, "hlo"))) is not None


def marked(diff):
    return diff.removed_lines, diff.added_lines, diff.moved_lines


def respelled(content, table):
    return _NAME.sub(lambda name: table.get(name[0], name[0]), content)


def trade_values(content, random):
    a, b = random.sample(_DEFINED.findall(content), 2)
    return respelled(content, {a: b, b: a})


def trade_computations(content, random):
    a, b = random.sample(_COMPUTATION.findall(content), 2)
    return respelled(content, {a: b, b: a})


def coin_names(content, random):
    names = random.sample(_DEFINED.findall(content) + _COMPUTATION.findall(content), 20)
    return respelled(content, {name: f"{name}.clone" for name in names})


def renumber(content, random):
    """Renumber as another run would: from some number on, each name is that of its neighbour."""
    start = random.randrange(40)

    def shifted(match):
        return f"{match[1]}.{int(match[2]) + 1}" if int(match[2]) >= start else match[0]

    return re.sub(r"(%[\w\-.]+)\.(\d+)(?![\w.])", shifted, content)


def trade_bodies(content, random):
    """Make only the headers trade names, so that each caller has equal bytes and another meaning."""
    a, b = random.sample(_COMPUTATION.findall(content), 2)
    return _COMPUTATION.sub(lambda header: {a: b, b: a}.get(header[1], header[1]) + " (", content)


def trade_definitions(content, random):
    names = _DEFINED.findall(content)
    at = random.randrange(len(names) - 1)
    table = {names[at]: names[at + 1], names[at + 1]: names[at]}
    return _DEFINED.sub(lambda line: respelled(line[0], table), content)


def move_or_drop_line(content, random):
    lines = content.split("\n")
    at = random.choice([number for number, line in enumerate(lines) if _DEFINED.match(line)])
    line = lines.pop(at)
    if random.random() < 0.6:
        lines.insert(at - random.randrange(1, 4), line)
    return "\n".join(lines)


def edit_line(content, random):
    edit = edited(content, "hlo", random.choice(list(EDITS)), random)
    return edit[0] if edit else content


RENAMINGS = [trade_values, trade_computations, coin_names, renumber]
MUTATIONS = [*RENAMINGS, trade_bodies, trade_definitions, move_or_drop_line, edit_line]


def check_real_passes(passes):
    assert sum(is_paired_by_name(*pair) for pair in passes) >= 0.8 * len(passes) > 0
    for pair in passes:
        diff, by_structure = both_ways(*pair)
        size, least = (len(d.removed_lines) + len(d.added_lines) for d in (diff, by_structure))
        assert size <= 1.25 * least + 8


def test_real_passes_are_paired_by_name_to_the_same_verdict(passes):
    check_real_passes(passes)


@pytest.mark.skipif(not CORPUS.exists(), reason="the corpus is absent")
@pytest.mark.parametrize("dump", ["block_train_every_pass", "loop_jax0.12.1", "loop_jax0.4.30"])
def test_the_corpus_gets_the_same_verdicts(dump, tmp_path):
    for pair in passes_of(CORPUS / f"xla/made/{dump}.tar.xz", tmp_path):
        both_ways(*pair)


@pytest.mark.parametrize("seed", range(6))
def test_any_mutations_get_the_same_verdict(passes, seed):
    random = Random(seed)
    for _ in range(20):
        old, new = random.choice(passes)
        if random.random() < 0.7:
            old = new
        for mutate in random.choices(MUTATIONS, k=random.randint(1, 3)):
            new = mutate(new, random)
        both_ways(old, new)


@pytest.mark.parametrize("rename", RENAMINGS)
def test_names_that_were_handed_out_anew_are_not_marked_beside_an_edit(passes, rename):
    for seed in range(12):
        random = Random(seed)
        old = random.choice(passes)[1]
        assert both_ways(old, rename(old, random))[0].status in ("same", "cosmetic")
        new, line = edited(rename(old, random), "hlo", "type", random)
        assert marked(both_ways(old, new)[0]) == ([line], [line], [])


def test_a_small_edit_is_judged_in_a_small_extract(passes):
    old = passes[-1][1]
    new, _ = edited(old, "hlo", "type", Random(0))
    outlines = (Document(Text(content, "hlo")).outline for content in (old, new))
    assert all(len(extract.parsed.statements) < 12 for extract in by_name.extracts(*outlines))


def test_a_computation_that_a_pass_left_alone_is_not_read(passes):
    old = passes[-1][1].replace("%param_", "%unseen_")
    new, _ = edited(old, "hlo", "type", Random(0))
    assert count_texts(Text(old, "hlo"), Text(new, "hlo")).brief == "+1 -1"
    units = Document(Text(new, "hlo")).outline.units.values()
    assert sum(isinstance(block.body, Body) for block in units) < len(units) / 2


def test_a_caller_is_changed_once_its_callee_has_another_name(passes):
    old = passes[-1][1]
    for name in Random(0).sample(_COMPUTATION.findall(old), 8):
        diff, _ = both_ways(old, old.replace(f"\n{name} (", f"\n{name}.other ("))
        assert diff.status == "changed"


@pytest.mark.parametrize("name", ["fused.hlo", "stablehlo.mlir", "ttgir", "llir"])
def test_equal_texts_are_counted_without_being_parsed(name, monkeypatch):
    text = sample(name)
    monkeypatch.setattr(document, "_parses", None)
    monkeypatch.setattr(document, "_outlines", None)
    assert count_texts(text, text) == ("same", 0, 0, 0, False)


@pytest.mark.parametrize("name", NAMES)
def test_a_quick_look_never_passes_a_damaged_text(name):
    text = sample(name)
    random = Random(0)
    dialect = named(text.dialect)
    ends = [match.end() for match in re.finditer(r"\}\n", text.content)] or [0]
    for cut in [*random.choices(ends, k=8), *random.sample(range(len(text.content)), 8)]:
        content = text.content[:cut]
        if dialect.is_surely_intact(content):
            assert dialect.parse(split_lines(content)).ending != "damaged"
