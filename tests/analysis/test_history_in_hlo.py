"""A pass that inlines, clones or remakes an instruction has not created it."""

import re

import pytest

from irlens_tui.analysis.lineage import by_search
from irlens_tui.analysis.lineage.history import history, history_of_line
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.diff import by_name
from irlens_tui.workspace.ids import find
from tests.helpers import DATA, opened, records, unpack

NO_INPUT = "present after this step, which could not be compared"


def stories(dump, at="after_optimizations"):
    workspace = opened(dump)
    entry = find(workspace, at)
    document = workspace.pair(entry).compare().new
    return {
        own.defs[0]: [
            (event.entry.node.name, event.change, event.text.partition(" = ")[0])
            for event in history(workspace, entry, document, number, Unknowns())
        ]
        for number, own in enumerate(document.statements)
        if own.op
    }


def dump_of(folder, **texts):
    for number, (name, text) in enumerate(texts.items()):
        (folder / f"module_0000.f.{number:04}.p.after_{name}.before_x.txt").write_text(
            f"HloModule f\n\n{text}"
        )
    return folder


def computation(name, *lines):
    return f"{name} {{\n" + "".join(f"  {line}\n" for line in lines) + "}\n\n"


def named(op_name):
    return f', metadata={{op_name="{op_name}"}}'


X = "x = f32[] parameter(0)"


def test_an_op_is_followed_through_cloning_and_inlining(tmp_path):
    def act(name, value):
        return computation(name, X, f"ROOT {value} = f32[] tanh(x){named('tanh')}")

    def calls(second):
        lines = ["a = f32[] call(x), to_apply=act", f"ROOT b = f32[] call(a), to_apply={second}"]
        return computation("ENTRY e", X, *lines)

    inlined = [f"t2 = f32[] tanh(x){named('f/act/tanh')}", f"ROOT t3 = f32[] tanh(t2){named('f/act/tanh')}"]
    dump = dump_of(
        tmp_path,
        start=act("act", "t0") + calls("act"),
        flatten=act("act", "t0") + act("act.clone", "t1") + calls("act.clone"),
        inliner=computation("ENTRY e", X, *inlined),
    )
    found = stories(dump, "0002.inliner")
    assert found["t2"] == [
        ("start", NO_INPUT, "ROOT t0"),
        ("inliner", "taken into e", "t2"),
    ]
    assert [what for _, what, _ in found["t3"]] == [
        NO_INPUT,
        "taken into act.clone",
        "taken into e",
    ]


def test_each_layers_collective_is_followed_into_its_asynchronous_form(tmp_path):
    def model(layer):
        lines = ["x0 = f32[] parameter(0)"]
        for n in range(3):
            lines += [*layer(n), f"x{n + 1} = f32[] abs(r{n})"]
        return computation("ENTRY e", *lines)

    psum = named("psum")
    dump = dump_of(
        tmp_path,
        start=model(lambda n: [f"r{n} = f32[] all-reduce(x{n}){psum}"]),
        creator=model(
            lambda n: [
                f"s{n} = f32[] all-reduce-start(x{n}){psum}",
                f"r{n} = f32[] all-reduce-done(s{n}){psum}",
            ]
        ),
    )
    found = stories(dump, "0001.creator")
    for n in range(3):
        assert found[f"s{n}"] == [
            ("start", NO_INPUT, f"r{n}"),
            ("creator", "op changed", f"s{n}"),
        ]


@pytest.fixture
def searching(monkeypatch):
    """Treat every text as a large one, which is searched and cut instead of parsed."""
    monkeypatch.setattr(by_name, "MIN_CHARACTERS", 0)
    monkeypatch.setattr(by_search, "MIN_CHARACTERS", 0)


def without_moves(stories):
    return {name: [row for row in rows if row[1] != "moved"] for name, rows in stories.items()}


@pytest.mark.usefixtures("searching")
def test_searching_gives_the_histories_that_whole_diffs_give(tmp_path, monkeypatch):
    dump = unpack(DATA / "xla" / "tanh_layers.tar.xz", tmp_path)
    searched = stories(dump)
    monkeypatch.setattr(by_search, "MIN_CHARACTERS", 1 << 40)
    assert without_moves(stories(dump)) == without_moves(searched)
    assert max(map(len, searched.values())) > 1


def story_of_line(dump, at, start):
    workspace = opened(dump)
    entry = find(workspace, at)
    text = entry.node.text()
    line = next(n for n, line in enumerate(text.content.split("\n")) if line.strip().startswith(start))
    rows = history_of_line(workspace, entry, text, line, Unknowns())
    return [(row.entry.node.name, row.change, row.text.partition(" = ")[0]) for row in rows]


def residual_layers(count, fused):
    """Write layers that differ only in how deep they lie in one chain of sums."""
    fusions = ""
    lines = ["x0 = f32[] parameter(0)"]
    for n in range(count):
        if fused:
            root = f"ROOT t{n}.1 = f32[] tanh(p{n}){named('tanh')}"
            fusions += computation(f"fused{n}", f"p{n} = f32[] parameter(0)", root)
            lines.append(f"f{n} = f32[] fusion(x{n}), calls=fused{n}")
        else:
            lines.append(f"t{n} = f32[] tanh(x{n}){named('tanh')}")
        lines.append(f"d{n} = f32[] dot({'f' if fused else 't'}{n}, x0)")
        lines.append(f"x{n + 1}{'.1' * fused} = f32[] add(x{n}, d{n})")
    if fused:
        lines = [re.sub(r"\((x[1-9]\d*)", r"(\1.1", line) for line in lines]
    return fusions + computation("ENTRY e", *lines)


@pytest.mark.usefixtures("searching")
@pytest.mark.parametrize("layer", [0, 99])
def test_an_op_is_followed_into_its_fusion_however_deep_its_layer_lies(tmp_path, layer):
    dump = dump_of(tmp_path, start=residual_layers(100, False), fusion=residual_layers(100, True))
    assert story_of_line(dump, "0001.fusion", f"ROOT t{layer}.1 ") == [
        ("start", NO_INPUT, f"t{layer}"),
        ("fusion", f"taken into fused{layer}", f"ROOT t{layer}.1"),
    ]


@pytest.mark.usefixtures("searching")
def test_an_op_that_is_hoisted_out_of_a_loop_is_not_said_to_be_created(tmp_path):
    def model(in_body, in_entry, state):
        body = computation("body", "s = f32[] parameter(0)", *in_body, "ROOT n = f32[] negate(s)")
        loop = [f"state = f32[] tuple({state})", "ROOT w = f32[] while(state), body=body"]
        return body + computation("ENTRY e", X, *in_entry, *loop)

    dump = dump_of(
        tmp_path,
        start=model([f"t = f32[] tanh(s){named('tanh')}"], [], "x"),
        hoist=model([], [f"t2 = f32[] tanh(x){named('tanh')}"], "x, t2"),
    )
    assert story_of_line(dump, "0001.hoist", "t2 ")[0] == ("start", NO_INPUT, "t")


@pytest.mark.usefixtures("searching")
def test_a_line_that_changes_places_has_moved(tmp_path):
    others = [f"n{n} = f32[] negate(x)" for n in range(40)]
    tanh = "t = f32[] tanh(x)"
    dump = dump_of(
        tmp_path,
        start=computation("ENTRY e", X, *others[:5], tanh, *others[5:]),
        schedule=computation("ENTRY e", X, *others[:9], tanh, *others[9:]),
    )
    assert story_of_line(dump, "0001.schedule", "t ")[1:] == [("schedule", "moved", "t")]
    assert story_of_line(dump, "0001.schedule", "n7 ")[1:] == []


@pytest.mark.usefixtures("searching")
def test_names_that_were_handed_out_anew_are_not_trusted(tmp_path):
    def model(first):
        lines = [f"t{first + n} = f32[] tanh(t{first + n - 1}){named(f'layer{n}')}" for n in range(9)]
        return computation("ENTRY e", f"t{first - 1} = f32[] parameter(0)", *lines)

    dump = dump_of(tmp_path, start=model(1), renumber=model(3))
    assert story_of_line(dump, "0001.renumber", "t6 ") == [("start", NO_INPUT, "t4")]


@pytest.mark.usefixtures("searching")
def test_an_instruction_of_several_lines_does_not_shift_the_lines_below_it(tmp_path):
    call = 'k = f32[] custom-call(x), frontend_attributes={kernel_metadata={\n"a":"b"\n}}'
    others = [f"n{n} = f32[] negate(x)" for n in range(9)]
    dump = dump_of(
        tmp_path,
        start=computation("ENTRY e", X, call, *others, f"t = f32[] tanh(x){named('tanh')}"),
        rewire=computation("ENTRY e", X, call, *others, f"t = f32[] tanh(k){named('tanh')}"),
    )
    assert stories(dump, "0001.rewire")["t"][1:] == [("rewire", "operand rewired", "t")]


def test_an_inlined_constant_is_not_taken_for_the_call_whose_origin_it_carries(tmp_path):
    call = named("f/act")
    callee = computation("act", X, "zero = f32[] constant(0)", "ROOT m = f32[] maximum(x, zero)")
    inlined = [f"c = f32[] constant(0){call}", f"ROOT m2 = f32[] maximum(x, c){call}"]
    dump = dump_of(
        tmp_path,
        start=callee + computation("ENTRY e", X, f"ROOT a = f32[] call(x), to_apply=act{call}"),
        inliner=computation("ENTRY e", X, *inlined),
    )
    assert stories(dump, "0001.inliner")["c"][0] == ("start", NO_INPUT, "zero")


def test_an_equal_line_in_another_computation_is_blamed(tmp_path):
    tanh = "t = f32[] tanh(x)"
    dump = dump_of(
        tmp_path,
        start=computation("f", X) + computation("ENTRY e", X, tanh, "c = f32[] call(x), to_apply=f"),
        other=computation("f", X) + computation("ENTRY e", X, tanh, "c = f32[] call(t), to_apply=f"),
        sink=computation("f", X, tanh) + computation("ENTRY e", X, "c = f32[] call(x), to_apply=f"),
    )
    assert [row["name"] for row in records("blame", dump, "--find", "tanh")] == ["sink"]
