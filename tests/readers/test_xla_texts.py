"""The HLO and LLVM dialects, and the diff, on what XLA really writes."""

import random
import re
from collections import Counter

import pytest

from irlens_tui.diff.comparison import compare_texts
from irlens_tui.diff.document import Document
from irlens_tui.model.text import Text
from irlens_tui.workspace.ids import find
from tests.benchmarks.xla_inputs import EDITS, hlo_pair
from tests.helpers import CORPUS, DATA, cli, expected, needs_corpus, opened, read_bytes, records, unpack

SAMPLES = DATA / "xla"
EXPECTED = expected("xla")
PUBLIC = [name for name in EXPECTED if name.startswith("public/")]

# Written for these tests, in the shape that a Pallas call has on TPU.
PALLAS = """HloModule m

ENTRY %e (p: f32[8]) -> f32[8] {
  %p = f32[8]{0} parameter(0)
  %k.1 = f32[8]{0} custom-call(%p), frontend_attributes={kernel_metadata={
"xprof_metadata":"{\\"block\\": 128}"
}}, metadata={op_name="a" source_file="k.py" source_line=3}
  ROOT %r = f32[8]{0} negate(%k.1)
}
"""


@pytest.fixture
def train_step(dumps):
    return text_of(dumps / "block_train_changed_passes", "*cpu_after_optimizations.txt")


def text_of(folder, pattern):
    return min(folder.glob(pattern)).read_text()


def compare(old, new, dialect="hlo"):
    return compare_texts(lambda: Text(old, dialect), lambda: Text(new, dialect))


def changes(old, new):
    counts = compare(old, new).counts
    return counts.added, counts.removed, counts.moved


def figures(text):
    """Return the figures as expected.json has them, and check that every name was traced to its
    definition.
    """
    document = Document(text if isinstance(text, Text) else Text(text, "hlo"))
    assert not document.damaged
    assert not [s.text for s in document.statements if "\0" in (s.key or "").partition("% = ")[0]]
    units = document.parsed.units
    statements = document.statements
    opcodes = Counter(statement.op for statement in statements if statement.op)
    entry = next((unit.name for unit in units if statements[unit.start].key.startswith("ENTRY")), None)
    return {"computations": len(units), "instructions": opcodes.total(), "entry": entry, "opcodes": opcodes}


def stacks(text):
    document = Document(text)
    return {
        statement.defs[0]: [f"{frame.file}:{frame.line} {frame.function}" for frame in document.frames(index)]
        for index, statement in enumerate(document.statements)
        if statement.op
    }


@needs_corpus
@pytest.mark.parametrize("archive", [name for name, facts in EXPECTED.items() if "modules" in facts])
def test_counts_and_stacks_of_every_snapshot(archive, tmp_path):
    workspace = opened(unpack(CORPUS / "xla" / archive, tmp_path))
    for name, module in EXPECTED[archive]["modules"].items():
        first, *passes, last = (
            e for e in workspace.tree.steps(find(workspace, name)) if "/codegen" not in e.id
        )
        for entry in (first, last):
            found = figures(entry.node.text())
            assert found == {key: module[entry.node.name][key] for key in found}
        for entry, row in zip(passes, module.get("steps", []), strict=True):
            found = figures(entry.node.text())
            assert [found["computations"], found["instructions"]] == row[4:6]
        found = stacks(last.node.text())
        for instruction, stack in module.get("stacks_in_after_optimizations", {}).items():
            assert found[instruction] == stack["outermost_first"]


@needs_corpus
def test_counts_under_every_flag(dumps):
    for name, counts in EXPECTED["made/flag_variants.tar.xz"]["hlo_text"].items():
        assert counts.items() <= figures((dumps / "flag_variants" / name).read_text()).items()


@needs_corpus
@pytest.mark.parametrize("name", PUBLIC)
@pytest.mark.parametrize("side", ["before", "after"])
def test_counts_of_golden_files(name, side):
    found, right = (
        figures(read_bytes(CORPUS / "xla" / name / f"{side}.txt.gz").decode()),
        EXPECTED[name][side],
    )
    assert (found["computations"], found["instructions"]) == (
        right["computations_started"],
        right["instructions"],
    )


@needs_corpus
def test_diffs_of_golden_files():
    def diff(name):
        folder = CORPUS / "xla" / "public" / name
        return records("diff", folder / "before.txt.gz", folder / "after.txt.gz")[0]

    assert diff("renumber_only_deepseek3")["status"] == "cosmetic"
    assert diff("memory_space_qwen3")["added_lines"] == EXPECTED["public/memory_space_qwen3"]["changed_lines"]
    swapped = diff("pr4194_deepseek3")
    assert (swapped["added"], swapped["removed"], swapped["ops"], swapped["partial"]) == (2, 2, {}, True)


@pytest.mark.parametrize("variant", ["short_text", "no_metadata", "inline_frames"])
@pytest.mark.parametrize("stage", ["*before_optimizations.txt", "*after_optimizations.txt"])
def test_ways_to_print_one_program_are_cosmetic(dumps, variant, stage):
    usual, other = (text_of(dumps / "flag_variants" / name, stage) for name in ("timestamp", variant))
    assert compare(usual, other).status == "cosmetic"


def test_inline_frames_give_a_location(dumps):
    text = text_of(dumps / "flag_variants" / "inline_frames", "*before_optimizations.txt")
    assert stacks(Text(text, "hlo"))["sin.1"] == ["/home/user/project/flag_variants.py:23 "]


def test_shapes_before_operands_are_cosmetic(dumps):
    text = text_of(dumps / "flag_variants" / "no_metadata", "*before_optimizations.txt")
    shapes = dict(re.findall(r"(%\S+) = (.*?) [a-z-]+\(", text))
    typed = re.sub(r"(?:(?<=\()|(?<=, ))%[\w.\-]+", lambda name: f"{shapes[name[0]]} {name[0]}", text)
    assert "add(f32[6]{0} %sin.1, f32[6]{0} %Arg_1.3)" in typed
    assert compare(text, typed).status == "cosmetic"
    swapped = typed.replace("%sin.1, f32[6]{0} %Arg_1.3", "%Arg_1.3, f32[6]{0} %sin.1")
    assert changes(text, swapped) == (1, 1, 0)


def test_a_tuple_index_on_an_operand_is_real(dumps):
    text = text_of(dumps / "loop_jax0.12.1", "*cpu_after_optimizations.txt")
    assert compare(text, text.replace("arg_tuple.", "arg_tuple.9")).status == "cosmetic"
    assert changes(text, text.replace("copy(%arg_tuple.3#0)", "copy(%arg_tuple.3#1)")) == (1, 1, 0)


@pytest.mark.parametrize("version", ["0.4.30", "0.12.1"])
def test_strings_may_hold_braces_and_assignments(dumps, version):
    text = text_of(dumps / f"loop_jax{version}", "*before_optimizations.txt")
    assert compare(text, text.replace("{a=1}, %x.1 = ", "}, %y = f32[] abs(")).status == "cosmetic"
    line = next(line for line in text.splitlines() if "%x.1 = \\" in line)
    assert 'odd "scope" {a=1}, %x.1 = ü' in Document(Text(text, "hlo")).dialect.remarks(line)["op_name"]


def test_an_instruction_may_span_lines():
    assert figures(PALLAS)["opcodes"] == {"parameter": 1, "custom-call": 1, "negate": 1}
    assert stacks(Text(PALLAS, "hlo"))["k.1"] == ["k.py:3 "]
    assert compare(PALLAS, PALLAS.replace("k.1", "k.7").replace('"a"', '"b"')).status == "cosmetic"
    assert compare(PALLAS, PALLAS.replace("\n", "\r\n")).status == "cosmetic"
    assert compare(PALLAS, PALLAS.replace("128", "256")).diff.added_lines == [5, 6, 7]


@pytest.mark.parametrize("lines", [5, 6, 7])
def test_a_cut_may_fall_between_the_lines_of_an_instruction(lines):
    assert changes(PALLAS, "".join(PALLAS.splitlines(keepends=True)[:lines])) == (0, 0, 0)


@pytest.mark.parametrize(
    ("step", "counts", "ops"),
    [
        ("0010.dce", (0, 10, 0), {"parameter": -4, "add": -2}),
        ("0026.transpose-folding", (7, 14, 0), {"transpose": -7}),
        ("0037.fusion-wrapper", (6, 1, 0), {"parameter": 2, "fusion": 1}),
    ],
)
def test_passes_show_only_what_they_did(dumps, step, counts, ops):
    (row,) = records("diff", dumps / "block_train_changed_passes", "--at", step)
    assert (row["added"], row["removed"], row["moved"]) == counts
    assert {op: new - old for op, (old, new) in row["ops"].items()} == ops


def test_a_cut_elsewhere_is_no_change(train_step):
    lines = train_step.splitlines(keepends=True)
    chance = random.Random(0)
    first_instruction = next(n for n, line in enumerate(lines) if line.startswith("  %"))
    for _ in range(40):
        old, new = ("".join(lines[: chance.randrange(first_instruction + 1, len(lines))]) for _ in range(2))
        assert changes(old, new) == (0, 0, 0)


def check_insertions(text, cuts):
    lines = text.splitlines(keepends=True)
    chance = random.Random(0)
    places = [n for n, line in enumerate(lines) if line.startswith("  ROOT")]
    for cut in cuts:
        at = chance.choice([n for n in places if n < cut - 70])
        count = chance.randrange(1, 30)
        inserted = [f"  %new.{n} = f32[7]{{0}} iota(), iota_dimension=0\n" for n in range(count)]
        old = "".join(lines[:cut])
        new = "".join([*lines[:at], *inserted, *lines[at:]][:cut])
        assert (changes(old, new), changes(new, old)) == ((count, 0, 0), (0, count, 0)), (cut, at, count)


def test_what_only_slid_past_the_cut_is_no_change(train_step):
    check_insertions(train_step, range(170, 660, 7))


@needs_corpus
@pytest.mark.parametrize("name", PUBLIC)
def test_what_only_slid_past_the_cut_of_a_golden_file_is_no_change(name):
    check_insertions(read_bytes(CORPUS / "xla" / name / "after.txt.gz").decode(), [2000, 2000, 1500, 700])


def test_a_line_lost_just_before_the_cut_is_still_a_change(train_step):
    lines = train_step.splitlines(keepends=True)
    closers = [n for n, line in enumerate(lines) if line == "}\n"]
    for closer in closers[5:-1:5]:
        new = "".join([*lines[: closer - 1], *lines[closer : closer + 2]])
        assert compare("".join(lines[: closer + 30]), new).status == "changed"


def test_a_file_cut_in_mid_line_fails_a_golden_check(train_step, tmp_path):
    whole = tmp_path / "whole.txt"
    cut = tmp_path / "cut.txt"
    whole.write_text(train_step)
    last_call = train_step.rindex(", calls=")
    for size in (*range(9000, len(train_step), 2503), last_call, last_call - 2):
        cut.write_text(train_step[:size].rstrip("}\n"))
        assert cli("diff", whole, cut).code == 2, train_step[size - 40 : size]
    cut.write_text(train_step.rstrip())
    assert cli("diff", whole, cut).code == 0


def test_a_cut_inside_a_huge_string_is_damage():
    text = 'HloModule m\nENTRY e {\n  %a = f32[] custom-call(), backend_config="' + '\\"k\\"=1,' * 100_000
    assert Document(Text(text, "hlo")).damaged


def test_llvm_files_of_each_version(dumps):
    paths = [*dumps.glob("loop_jax0.4.30/*.ll"), *sorted(dumps.glob("block_train_changed_passes/*.ll"))[::5]]
    for path in paths:
        text = path.read_text()
        document = Document(Text(text, "llvm"))
        assert not document.damaged
        assert sum(s.op == "store" for s in document.statements) == text.count("\n  store ")
        renumbered = re.sub(r"(?:(?<=%)|^)\d+\b", lambda n: str(int(n[0]) + 5000), text, flags=re.MULTILINE)
        assert compare(text, renumbered, "llvm").status in ("cosmetic", "same"), path.name
        retyped = compare(text, text.replace("load float", "load half", 1), "llvm").counts
        assert retyped.added == retyped.removed == ("load float" in text)


def test_the_benchmark_pair_holds_only_its_edits(tmp_path):
    hlo_pair(tmp_path / "old.txt", tmp_path / "new.txt", 5000)
    assert 4500 < (tmp_path / "old.txt").read_text().count("\n") < 5500
    (row,) = records("diff", tmp_path / "old.txt", tmp_path / "new.txt")
    assert (row["added"], row["removed"], row["moved"], row["partial"]) == (EDITS, EDITS, 0, False)
