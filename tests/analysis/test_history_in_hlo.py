"""A pass that inlines, clones or remakes an instruction has not created it."""

from irlens_tui.analysis.lineage import step_map
from irlens_tui.analysis.lineage.history import history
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


def test_skipping_the_steps_that_left_a_line_alone_changes_no_history(tmp_path, monkeypatch):
    dump = unpack(DATA / "xla" / "tanh_layers.tar.xz", tmp_path)
    monkeypatch.setattr(by_name, "MIN_CHARACTERS", 0)
    monkeypatch.setattr(step_map, "MIN_CHARACTERS", 0)
    quick = stories(dump)
    monkeypatch.setattr(step_map.StepMap, "untouched_line", lambda *_: -1)
    assert stories(dump) == quick
    assert max(map(len, quick.values())) > 1


def test_an_equal_line_in_another_computation_is_blamed(tmp_path):
    tanh = "t = f32[] tanh(x)"
    dump = dump_of(
        tmp_path,
        start=computation("f", X) + computation("ENTRY e", X, tanh, "c = f32[] call(x), to_apply=f"),
        other=computation("f", X) + computation("ENTRY e", X, tanh, "c = f32[] call(t), to_apply=f"),
        sink=computation("f", X, tanh) + computation("ENTRY e", X, "c = f32[] call(x), to_apply=f"),
    )
    assert [row["name"] for row in records("blame", dump, "--find", "tanh")] == ["sink"]
