"""MLIR logs whose passes run on ops deep inside the module, as IREE's do. The small logs are made up."""

import textwrap

import pytest

from irlens_tui.analysis.lineage.history import history
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.workspace.ids import find
from tests.helpers import CORPUS, DEMO, cli, needs_corpus, opened, read_bytes, records, unpack


def op(head, *body):
    return f"{head} {{\n{textwrap.indent(''.join(body), '  ')}}}\n"


def function(name, value):
    return op(f"func.func @{name}()", f"%0 = arith.constant {value} : i32\n")


def initializer(name, value):
    return op(
        "util.initializer", f"%0 = arith.constant {value} : i32\n", f"util.global.store %0, @{name} : i32\n"
    )


def variant(name, value):
    export = op(f"hal.executable.export public @{name} ordinal(0)", "hal.return\n")
    return op("hal.executable.variant public @elf", export, op("builtin.module", function(name, value)))


def program(first, second):
    return op(
        "module",
        op("hal.executable private @a", variant("f", first)),
        op("hal.executable private @b", variant("g", second)),
        function("main", 0),
    )


def log(*dumps):
    return "".join(f"// -----// IR Dump {title} //----- //\n{code}\n" for title, code in dumps).encode()


def after(*codes):
    return log(*((f"After P{number}", code) for number, code in enumerate(codes)))


def statuses(path):
    rows = [row for row in records("ls", path, "--changes") if row["kind"] == "step"]
    assert len({row["id"].partition("/")[0] for row in rows}) == 1
    return [row["status"] for row in rows]


def test_ops_of_one_name_or_none_are_told_apart_by_what_they_hold(write):
    dumps = (
        program(1, 2),
        function("g", 3),
        op("module", function("g", 3)),
        variant("f", 4),
        variant("g", 3),
    )
    found = statuses(write(after(*dumps, program(4, 3))))
    assert found == ["unknown", "changed", "same", "changed", "same", "same"]


def test_a_nested_module_is_found_in_a_dump_longer_than_a_block(write):
    padding = op("func.func @long()", "test.op\n" * 150_000)
    whole = op("module", op("hal.executable @a", padding, op("builtin.module", function("f", 1))))
    rows = records("blame", write(after(whole, function("f", 2))), "--find", "constant 2")
    assert [row["name"] for row in rows] == ["P1"]


def test_a_function_that_no_earlier_dump_has_gets_its_own_input(write):
    dumps = (("Before Outline", op("module", function("f", 1))), ("Before CSE", function("g", 1)))
    assert "f/input@g" in [row["id"] for row in records("ls", write(log(*dumps)))]


def test_initializers_are_told_apart_by_what_they_store(write):
    def whole(value):
        return op("module", initializer("x", 1), initializer("y", value))

    found = statuses(write(after(whole(2), initializer("y", 3), initializer("x", 1), whole(3))))
    assert found == ["unknown", "changed", "same", "same"]


def test_initializers_that_look_alike_are_not_compared(write):
    whole = op("module", initializer("x", 1), initializer("x", 2))
    assert statuses(write(after(whole, initializer("x", 2)))) == ["unknown", "unknown"]


def test_a_compilation_goes_on_after_iree_has_evaluated_its_constants(write):
    outer = op("module @m", function("main", 1))
    inner = op("module @jit_eval", function("jit_eval", 1))
    rows = records("ls", write(after(outer, inner, outer)), "--changes")
    found = {row["id"]: row["status"] for row in rows if row["kind"] == "step"}
    assert found == {"m/P0": "unknown", "m/P2": "same", "jit_eval/P1": "unknown"}


def test_an_attribute_of_several_lines_is_compared(write):
    def attribute(value):
        return f"#util.composite<4xi8, [\n    dense<{value}>,\n]>"

    def whole(value):
        return f"#c = {attribute(value)}\n" + op("module", op("func.func @f()", "%0 = test.constant #c\n"))

    alone = f"func.func @f() {{\n  %0 = test.constant {attribute(1)}\n}}\n"
    assert statuses(write(after(whole(1), alone, whole(1), whole(2)))) == [
        "unknown",
        "same",
        "same",
        "changed",
    ]


def test_an_alias_and_the_short_form_of_its_attribute_are_the_same(write):
    whole = '#t = #hal.target<"cpu">\n' + op("module", op("func.func @f()", "test.op target(#t)\n"))
    alone = op("func.func @f()", 'test.op target(<"cpu">)\n')
    assert statuses(write(after(whole, alone, whole))) == ["unknown", "same", "same"]


def test_a_module_of_another_dialect_needs_no_name(write):
    first, second = (op("spirv.module Logical GLSL450", function("f", value)) for value in (1, 2))
    assert statuses(write(after(op("module", first), second, op("module", second)))) == [
        "unknown",
        "changed",
        "same",
    ]


def test_irees_lowering_is_blamed_and_not_the_adaptor_that_it_runs(write):
    names = ("A: cse", "B: iree-op-pipeline-adaptor", "C: iree-convert-to-llvm")
    dumps = (
        (f"After {name}", op("module", function("f", n))) for name, n in zip(names, (1, 2, 2), strict=True)
    )
    rows = records("blame", write(log(*dumps)), "--find", "constant 2")
    assert [row["name"] for row in rows] == ["iree-convert-to-llvm"]


def test_a_pass_is_blamed_for_its_own_edits_and_not_for_those_of_passes_that_it_runs(write):
    path = write(
        log(
            ("Before Host", op("module", function("f", 1))),
            ("Before Inner", function("f", 1)),
            ("After Inner", function("f", 2)),
            ("After Host", op("module", function("f", 2), function("g", 3))),
        )
    )
    blamed = [[row["name"] for row in records("blame", path, "--find", f"constant {n}")] for n in (2, 3)]
    assert blamed == [["Inner"], ["Host"]]
    workspace = opened(path)
    host = find(workspace, "Host")
    document = workspace.pair(host).compare().new
    constants = [n for n, own in enumerate(document.statements) if "constant" in own.text]
    found = [history(workspace, host, document, n, Unknowns()) for n in constants]
    assert [[event.entry.node.name for event in own] for own in found] == [["input", "Inner"], ["Host"]]


def test_passes_before_tritons_inliner_belong_to_its_compilation(write):
    whole = read_bytes(DEMO / "mlir" / "gram_sm80.log.gz")
    header = b"// -----// IR Dump Before "
    first = whole.split(header)[1]
    path = write(header + b"XlaPass: xla-pass //----- //\n" + first.partition(b"\n")[2] + whole)
    assert (statuses(path)[0], cli("ls", path).err) == ("same", "")


@pytest.mark.parametrize("lost", [b"%0 = arith", b"// -----// IR Dump After P1"])
def test_a_run_of_nul_bytes_is_damage_and_no_edit(write, lost):
    data = after(*(op("module", function("f", value)) for value in (1, 2, 2)))
    at = data.index(lost)
    result = cli("ls", write(data[:at] + bytes(len(lost)) + data[at + len(lost) :]), "--changes", "--json")
    assert "NUL bytes" in result.err
    assert "changed" not in [row["status"] for row in result.records if row["kind"] == "step"]


@needs_corpus
def test_irees_log_is_one_compilation_with_only_its_first_step_unknown(tmp_path):
    (path,) = unpack(CORPUS / "fresh" / "iree" / "dumps.tar.xz", tmp_path).rglob("after_all.log")
    found = statuses(path)
    assert (len(found), found.count("unknown")) == (796, 1)
    assert (
        records("blame", path, "--find", r"vector\.contract")[0]["name"]
        == "iree-codegen-generic-vectorization"
    )


def test_two_runs_pair_each_functions_passes_however_threads_interleaved_them(write, tmp_path):
    whole = ("After A: start", op("module", function("f", 1), function("g", 2)))
    f, g = (
        [(f"After P: {name}", function(*own)) for name in ("cse", "fold")] for own in (("f", 1), ("g", 2))
    )
    (tmp_path / "other.log").write_bytes(log(whole, g[0], f[0], g[1], f[1]))
    rows = records("diff", write(log(whole, *f, *g)), tmp_path / "other.log")
    assert [row["status"] for row in rows] == ["same"] * 5


def test_irees_lowering_is_blamed_although_another_thread_printed_after_its_adaptor(write):
    dumps = [
        ("After A: start", program(1, 1)),
        ("After B: iree-op-pipeline-adaptor", op("module", function("f", 2))),
        ("After C: cse", function("g", 1)),
        ("After D: iree-convert-to-llvm", op("module", function("f", 2))),
    ]
    rows = records("blame", write(log(*dumps)), "--find", "constant 2")
    assert [row["name"] for row in rows] == ["iree-convert-to-llvm"]


def test_generic_initializers_are_told_apart_too(write):
    def generic(name, value):
        store = f'"util.global.store"(%0) <{{global = @{name}}}> : (i32) -> ()'
        constant = f'%0 = "arith.constant"() <{{value = {value} : i32}}> : () -> i32'
        head = '"util.initializer"() <{function_type = () -> ()}> ({'
        return f"{head}\n  {constant}\n  {store}\n}}) : () -> ()\n"

    whole = (
        f'"builtin.module"() ({{\n{textwrap.indent(generic("x", 1) + generic("y", 2), "  ")}}}) : () -> ()\n'
    )
    assert statuses(write(after(whole, generic("y", 3), generic("x", 1)))) == ["unknown", "changed", "same"]


def test_a_dump_of_an_initializer_alone_is_a_pass_log(write):
    assert statuses(write(after(initializer("x", 1)))) == ["unknown"]


def test_a_line_is_followed_into_the_function_that_it_was_outlined_to(write):
    def func(name, *body):
        return op(f"func.func @{name}(%x: f32)", *body)

    tanh = "%0 = math.tanh %x : f32\n"
    other = "%1 = math.exp %x : f32\n"
    outlined = op("module", func("main", other, "call @part(%x) : (f32) -> ()\n"), func("part", tanh))
    workspace = opened(write(after(op("module", func("main", other, tanh)), outlined)))
    step = find(workspace, "P1")
    document = workspace.pair(step).compare().new
    (statement,) = (n for n, own in enumerate(document.statements) if "tanh" in own.text)
    events = history(workspace, step, document, statement, Unknowns())
    assert [(event.entry.node.name, event.change[:10]) for event in events] == [
        ("P0", "present af"),
        ("P1", "taken into"),
    ]
