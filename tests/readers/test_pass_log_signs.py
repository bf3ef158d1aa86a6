"""Logs that hold more or less than one compile: a second run, the program's output, and missing passes."""

import random

import pytest

from irlens_tui.storage.source import ReadOptions
from irlens_tui.workspace.run import Run
from tests.helpers import DATA, cli, opened, read_bytes, records, statuses


def mlir(when, name, *ops, function=None):
    header = f"// -----// IR Dump {when} P ({name}) //----- //\n"
    if function:
        return header + f"func.func @{function}() {{\n" + "".join(f"  a.{op}\n" for op in ops) + "}\n\n"
    return header + "module {\n  func.func @f() {\n" + "".join(f"    a.{op}\n" for op in ops) + "  }\n}\n\n"


def llvm(name, function, value):
    return f"*** IR Dump After {name} on {function} ***\ndefine i32 @{function}() {{\n  ret i32 {value}\n}}\n"


@pytest.fixture
def saved(tmp_path):
    def save(*parts):
        path = tmp_path / "log"
        path.write_bytes(b"".join(part if isinstance(part, bytes) else part.encode() for part in parts))
        return path

    return save


ONE_RUN = {
    "after": mlir("After", "cse", "x", "y") + mlir("After", "fold", "y"),
    "before": mlir("Before", "cse", "x", "y") + mlir("Before", "fold", "y") + mlir("Before", "cse", "z"),
    "both": mlir("Before", "cse", "x", "y") + mlir("After", "cse", "y"),
    "idle start": mlir("After", "cse", "x") * 2 + mlir("After", "fold", "y"),
    "module, then function": mlir("After", "cse", "x") + mlir("After", "fold", "y", function="f"),
    "llvm": llvm("A", "f", 1) + llvm("B", "f", 1) + llvm("A", "g", 1) + llvm("B", "g", 2),
    "opt": read_bytes(DATA / "mlir" / "opt14_O2_after.log.gz"),
    "nested": read_bytes(DATA / "mlir" / "nested_before.log"),
}


@pytest.mark.parametrize("name", ONE_RUN)
def test_each_run_of_one_compile_stands_alone(saved, name):
    once = list(statuses(saved(ONE_RUN[name])).values())
    thrice = statuses(saved(ONE_RUN[name], "done in 3 s\n", ONE_RUN[name], ONE_RUN[name]))
    assert list(thrice.values()) == once * 3


def test_threads_may_print_the_second_run_in_another_order(saved):
    f, g = (
        mlir("After", "cse", "x", function=name) + mlir("After", "fold", "y", function=name) for name in "fg"
    )
    assert list(statuses(saved(f, g, g, f)).values()) == ["unknown", "changed"] * 4


def test_a_second_run_is_noticed_after_a_killed_one(saved):
    run = ONE_RUN["after"] + mlir("After", "lower", "z")
    assert statuses(saved(run[:-8], run))["f~2/cse"] == "unknown"


def test_a_pass_that_undoes_another_begins_no_run(saved):
    log = saved(ONE_RUN["after"], mlir("After", "cse", "x", "y"), mlir("After", "lower", "z"))
    assert statuses(log)["f/cse~2"] == "changed"


def test_a_second_run_is_noticed_under_follow(saved):
    path = saved(ONE_RUN["after"])
    workspace = Run([str(path)], ReadOptions(follow=True))
    for dump in ("", mlir("After", "cse", "x", "y"), mlir("After", "fold", "y")):
        with path.open("a") as log:
            log.write(dump)
        workspace.loader.poll()
        workspace.loader.finish()
        ids = [entry.id for entry in workspace.tree.steps()]
    assert ids == ["f/cse", "f/fold", "f~2/cse", "f~2/fold"]


OUTPUTS = [
    b"step 10 loss 0.53\n",
    b"# epoch 3\n",
    b"/a/b.py:12: UserWarning: careful\n  warnings.warn(\n",
    b'Traceback (most recent call last):\n  File "x.py", line 3, in <module>\n    y = f(x)\nValueError: no\n',
    b"\r 50%|#####     | 1/2 [00:01<00:01,  1.00it/s]",
]


@pytest.mark.parametrize(
    "name",
    ["mlir/nested_after.log", "mlir/opt14_after.log.gz", "mlir/llc14.log.gz", "xla/dump_to_stdout.log.gz"],
)
def test_output_in_the_middle_of_dumps_is_no_change(saved, name):
    def steps(path):
        rows = cli("ls", path, "--changes", "--json").records
        return [(row["id"], row["status"], row["added"]) for row in rows if row["kind"] == "step"]

    lines = read_bytes(DATA / name).splitlines(keepends=True)
    clean = steps(saved(*lines))
    chance = random.Random(1)
    for number in sorted(chance.sample(range(1, len(lines)), 40), reverse=True):
        lines.insert(number, chance.choice(OUTPUTS))
    assert steps(saved(*lines)) == clean


def blamed(path, pattern):
    return [(row["id"], row["since"]) for row in records("blame", path, "--find", pattern)]


def test_a_whole_log_blames_one_pass(saved):
    assert blamed(saved(ONE_RUN["after"]), "a.x") == [("f/fold", None)]


def test_a_pass_that_follows_itself_is_a_sign_of_chosen_passes(saved):
    log = saved(mlir("After", "cse", "x"), mlir("After", "cse", "y"))
    assert blamed(log, "a.y") == [("f/cse~2", "f/cse")]
    assert "somewhere between f/cse and here" in cli("blame", log, "--find", "a.y").out


def test_a_span_is_named_after_the_walk_has_moved_on(saved):
    workspace = opened(saved(mlir("After", "cse", "x"), mlir("After", "cse", "y")))
    last = list(workspace.tree.steps(release=True))[-1]
    assert workspace.span_start(last).id == "f/cse"


def test_a_change_between_two_printed_passes_is_a_step(saved):
    first = mlir("Before", "cse", "x") + mlir("After", "cse", "x")
    log = saved(first, mlir("Before", "fold", "y"), mlir("After", "fold", "z"))
    assert blamed(log, "a.y") == [("f/unprinted", "f/cse"), ("f/fold", None)]


def test_a_lost_mlir_header_makes_a_span(saved):
    headless = mlir("After", "lost", "y").partition("\n")[2]
    log = saved(mlir("After", "cse", "x"), headless, mlir("After", "fold", "y"), mlir("After", "dce"))
    assert blamed(log, "a.y") == [("f/fold", "f/cse"), ("f/dce", None)]


def test_a_lost_llvm_header_makes_a_span(saved):
    headless = llvm("Lost", "f", 2).partition("\n")[2]
    log = saved(llvm("A", "f", 1), llvm("B", "f", 1), headless, llvm("C", "f", 2))
    assert blamed(log, "i32 2") == [("f/C", "f/B")]
