"""LLVM's logs, whose dumps switch between module, function, loop and machine code."""

import re

import pytest

from irlens_tui.analysis.lineage.history import history
from irlens_tui.analysis.navigation import opening_entry
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.workspace.ids import find
from tests.helpers import DATA, cli, opened, read_bytes, records, statuses, text_at

SAMPLES = DATA / "mlir"


@pytest.fixture(scope="module")
def gram():
    return opened(SAMPLES / "llvm_gram_sm80.log.gz")


def compared(workspace, wanted):
    return workspace.pair(find(workspace, wanted)).compare()


@pytest.mark.parametrize(
    ("step", "status"),
    [
        ("MemProfRemoveInfo", "unknown"),
        ("EntryExitInstrumenterPass", "same"),  # a function after a module
        ("EarlyCSEPass", "changed"),
        ("OpenMPOptPass", "same"),  # a module after functions that changed
        ("AlwaysInlinerPass", "same"),
        ("DeadArgumentEliminationPass", "same"),
        ("PostOrderFunctionAttrsPass~2", "changed"),  # only the comment shows it
        ("LoopInstSimplifyPass", "same"),  # a loop after a function
        ("LoopRotatePass", "changed"),
        ("SimplifyCFGPass~5", "same"),  # a function after loops that changed
        ("loop-reduce", "changed"),
        ("gc-lowering", "same"),
        ("nvptx-isel", "lowered"),
        ("slotindexes", "cosmetic"),
        ("machine-cse", "changed"),
    ],
)
def test_each_pass_gets_its_own_edits(gram, step, status):
    assert compared(gram, f"gram/{step}").status == status


def test_edits_between_optimiser_and_code_generator_are_pointed_out(gram):
    assert "host program" in find(gram, "objc-arc-contract").node.note


def test_chatter_is_in_no_text(gram):
    assert not any("Running " in entry.node.text().content for entry in gram.tree.walk() if entry.node.text)
    assert text_at(gram, "output").content.splitlines()[-1].startswith("[app] done gram")


def test_an_after_log_agrees_with_a_log_of_both():
    after, both = (statuses(SAMPLES / f"opt14_O2_{mode}.log.gz") for mode in ("after", "both"))
    assert after == both | {"sum/VerifierPass": "unknown"}


def test_a_before_log_agrees_with_an_after_log():
    before, after = (statuses(SAMPLES / f"opt14_{mode}.log.gz") for mode in ("before", "after"))
    known = [name for name in before if "unknown" not in (before[name], after[name])]
    known.remove("sum/GlobalDCEPass~2")  # The inliner deleted a function, which only a Before log shows.
    assert len(known) >= 20
    assert [before[name] for name in known] == [after[name] for name in known]
    assert (before["sum/LICMPass"], before["sum/LICMPass~2"]) == ("changed", "same")


def test_a_function_that_vanishes_is_shown_with_a_caveat():
    workspace = opened(SAMPLES / "opt14_after.log.gz")
    assert compared(workspace, "GlobalDCEPass~2").diff.ops["ret"] == (2, 1)
    assert "deleted by the inliner" in find(workspace, "GlobalDCEPass~2").node.note


def test_each_function_is_lowered_from_its_own_ir():
    workspace = opened(SAMPLES / "llc14.log.gz")
    pairs = [workspace.pair(entry).compare() for entry in workspace.tree.steps()]
    lowered = [(pair.old.text.content, pair.new.text.content) for pair in pairs if pair.status == "lowered"]
    for (old, new), name in zip(lowered, ("square", "sum"), strict=True):
        assert (old.count("define "), f"i32 @{name}(" in old, f"function {name}:" in new) == (1, True, True)


def test_a_region_dump_is_ir_and_not_output():
    workspace = opened(SAMPLES / "llvm_double_gfx942.log.gz")
    assert compared(workspace, "structurizecfg").status == "same"
    assert "%" not in text_at(workspace, "output").content


def test_mlir_and_llvm_of_one_kernel_are_one_compilation():
    workspace = opened(SAMPLES / "mlir_and_llvm.log.gz")
    assert [entry.id for entry in workspace.tree.root.children] == ["double", "double~2", "output"]
    assert compared(workspace, "double~2/enable-line-info").status == "unknown"
    assert compared(workspace, "double~2/llvm/MemProfRemoveInfo").status == "unknown"
    assert compared(workspace, "double~2/llvm/InstCombinePass").status == "changed"


def test_two_compilations_of_one_name_are_kept_apart(tmp_path):
    (tmp_path / "log").write_bytes(read_bytes(SAMPLES / "llvm_double_gfx942.log.gz") * 2)
    assert [entry.id for entry in opened(tmp_path / "log").tree.root.children] == [
        "double",
        "double~2",
        "output",
    ]


def test_a_crash_is_not_blamed_on_the_last_pass_that_finished(tmp_path):
    (tmp_path / "log").write_bytes(
        read_bytes(SAMPLES / "opt14_after.log.gz") + b"LLVM ERROR: out of memory\n"
    )
    entry = opening_entry(opened(tmp_path / "log"))
    assert (entry.id, entry.node.text().content) == ("sum/crash", "LLVM ERROR: out of memory\n")


def test_a_templated_pass_is_named_by_its_class_and_not_by_an_argument():
    workspace = opened(SAMPLES / "opt14_O2_after.log.gz")
    steps = [entry for entry in workspace.tree.walk() if entry.node.name.endswith(">")]
    names = {re.sub(r"[@~].*", "", step.id.rpartition("/")[2]) for step in steps}
    assert names == {"InvalidateAnalysisPass", "RequireAnalysisPass"}
    assert {step.node.label.partition(" @")[0] for step in steps} == {"InvalidateAnalysis", "RequireAnalysis"}


@pytest.mark.parametrize(("by_module_pass", "added"), [("", 0), ("@own = global i32 0\n", 1)])
def test_a_module_pass_is_not_blamed_for_a_global_that_came_later(tmp_path, by_module_pass, added):
    plain = "define i32 @f() {\n  ret i32 1\n}\n"
    loading = "define i32 @f() {\n  %1 = load i32, ptr @table\n  ret i32 %1\n}\n"
    module = "; ModuleID = 'm'\nsource_filename = \"m\"\n\n"
    dumps = [
        ("FirstPass on [module]", module + plain),
        ("TablePass on f", plain),
        ("LastPass on [module]", f"{module}{by_module_pass}@table = private constant i32 1\n\n{loading}"),
    ]
    log = tmp_path / "before.log"
    log.write_text("".join(f"*** IR Dump Before {title} ***\n{text}" for title, text in dumps))
    (first,) = records("diff", log, "--at", "f/FirstPass")
    assert first["added"] == added
    assert "FirstPass" not in cli("blame", log, "--find", "@table").out


@pytest.mark.parametrize("unit", ["function: f", "loop: %3"])
def test_the_code_generators_passes_are_read_under_module_scope(tmp_path, unit):
    def dump(title, value):
        code = f'source_filename = "a.c"\n\ndefine i32 @f() {{\n  ret i32 {value}\n}}\n'
        return f"*** IR Dump After {title} *** ({unit})\n; ModuleID = 'a.c'\n{code}"

    path = tmp_path / "llc.log"
    path.write_text(dump("Module Verifier (verify)", 1) + dump("Loop Strength Reduction (loop-reduce)", 2))
    assert statuses(path) == {"f/verify": "unknown", "f/loop-reduce": "changed"}


@pytest.mark.parametrize("mode", ["after", "both"])
def test_a_loop_pass_that_renumbers_its_function_is_blamed_alone(mode):
    path = SAMPLES / f"opt22_unnamed_{mode}.log.gz"
    assert [row["name"] for row in records("blame", path, "--find", "fdiv", "--moves")] == ["LICMPass"]
    workspace = opened(path)
    for step, word, culprit in (
        ("scale/InstSimplifyPass", "fdiv", "LICMPass"),
        ("InstSimplifyPass@clear", "call void @llvm.memset", "LoopIdiomRecognizePass"),
    ):
        entry = find(workspace, step)
        document = workspace.pair(entry).compare().new
        (statement,) = (n for n, own in enumerate(document.statements) if word in own.text)
        assert history(workspace, entry, document, statement, Unknowns())[-1].entry.node.name == culprit


@pytest.mark.parametrize(
    ("old", "new", "status"), [("sum", "total", "cosmetic"), ("ADD32", "SUB32", "changed")]
)
def test_a_variables_name_in_machine_code_is_noise(tmp_path, old, new, status):
    dump = (
        "# *** IR Dump After Machine Sinking (machine-sink) ***:\n"
        "# Machine code for function f: IsSSA\n\nbb.0:\n"
        '  %1:gr32 = ADD32rr %0:gr32, %0:gr32\n16B\t  DBG_VALUE %1:gr32, $noreg, !"sum", !DIExpression()\n\n'
        "# End machine code for function f.\n\n"
    )
    (tmp_path / "llc.log").write_text(dump + dump.replace(old, new))
    assert statuses(tmp_path / "llc.log")["f/machine-sink~2"] == status
