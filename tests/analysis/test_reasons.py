"""What the compiler said about an op, and the names that the user knows things by."""

import gzip

from irlens_tui.analysis.model.fusions import refusals_of_op
from irlens_tui.analysis.model.gathers import resharding_behind, runs_of
from irlens_tui.diff.document import Document
from irlens_tui.workspace.ids import find
from tests.helpers import DATA, cli, opened, records
from tests.readers.torch_samples import FRAME, header, record

FUSION_LOG = DATA / "torch" / "logs_fusion.log.gz"
SCAN = DATA / "xla" / "scan_gather.tar.xz"
REFUSALS = [
    ("op0_op1_op2", "op4", "no shared data", 17),
    ("op0_op1_op2", "op5", "intermediate nodes between node1 & node2", 18),
    ("op4", "op5", "no shared data", 18),
]
MODULE = """\
; ModuleID = 'src/v.c'
source_filename = "src/v.c"

define void @first() {
  ret void
}

define void @second() {
  ret void
}
"""


def refusals(path):
    rows = records("stats", path, "--table", "fusions")
    return [(row["first"], row["second"], row["reason"], row["line"]) for row in rows]


def fusion_lines():
    return [
        line for line in gzip.decompress(FUSION_LOG.read_bytes()).decode().split("\n") if "[__fusion]" in line
    ]


def test_each_pair_that_stayed_apart_is_listed_once():
    assert refusals(FUSION_LOG) == REFUSALS


def test_a_recording_gives_the_same_refusals(tmp_path):
    messages = "\n".join(line.partition("[__fusion] ")[2] for line in fusion_lines())
    (tmp_path / "trace.log").write_text(record("inductor_fusion_reasons", messages))
    assert refusals(tmp_path / "trace.log") == REFUSALS


def test_the_fusions_of_one_graph_do_not_count_for_the_next(tmp_path):
    lines = fusion_lines()
    unfused = [line for line in lines if "] fusing " not in line][:12]
    unfused.append(next(line for line in lines if "fusion complete" in line))
    (tmp_path / "out.log").write_text("\n".join([*lines, *unfused, ""]))
    assert ("op0", "op2") in [row[:2] for row in refusals(tmp_path / "out.log")[len(REFUSALS) :]]


def test_a_log_that_is_cut_does_not_pass_for_the_last_word(tmp_path):
    (tmp_path / "out.log").write_text("\n".join([*fusion_lines()[:12], ""]))
    assert "ends before Inductor's last round" in cli("stats", tmp_path / "out.log", "--table", "fusions").out


def test_a_node_of_the_final_graph_has_its_refusals():
    workspace = opened(FUSION_LOG)
    step = find(workspace, "0_0/inductor_post_grad_graph")
    assert [each.first for each in refusals_of_op(workspace, step, "amax")] == ["op0_op1_op2", "op4"]


def test_a_gather_has_its_shardings_and_its_trip_count():
    workspace = opened(SCAN)
    step = list(workspace.tree.steps())[-1]
    (gather,) = Document(step.node.text()).graph.named("all-gather")
    _, operand, user = resharding_behind(workspace.tree, step, gather)
    assert (operand.name, operand.sharding.text, user.name) == ("squeeze.2", "{devices=[4,1]<=[4]}", "dot")
    assert runs_of(gather) == 6


def test_a_buffer_of_a_loop_has_the_op_that_fills_it():
    rows = {line.split()[2]: line for line in cli("stats", SCAN, "--table", "memory").out.splitlines()}
    assert " fsdp.py:8 " in rows["while.3{1}"]
    assert rows["while.3{1}"].endswith("/tanh")
    assert rows["while.3{2}"].endswith("/dynamic_update_slice")


def llvm_log(tmp_path, remark=""):
    dumps = [
        f"*** IR Dump At Start ***\n{MODULE}",
        f"*** IR Dump After SROAPass on first ***\n{MODULE}{remark}",
        f"*** IR Dump After LoopVectorizePass on first ***\n{MODULE}",
    ]
    (tmp_path / "v.log").write_text("".join(dumps))
    return tmp_path / "v.log"


def test_a_remark_belongs_to_the_pass_that_printed_it(tmp_path):
    log = llvm_log(tmp_path, "v.c:2:24: remark: loop not vectorized [-Rpass-missed=loop-vectorize]\n")
    assert "remark at" not in cli("diff", log, "--at", "SROAPass").out
    shown = cli("diff", log, "--at", "LoopVectorizePass").out
    assert shown.endswith("remark at v.c:2: loop not vectorized [-Rpass-missed=loop-vectorize]\n")


def test_a_remark_that_names_another_pass_is_marked(tmp_path):
    log = llvm_log(tmp_path, "v.c:2:24: remark: hoisting load [-Rpass=licm]\n")
    assert (
        "may be from a pass that the log does not list" in cli("diff", log, "--at", "LoopVectorizePass").out
    )


def test_an_llvm_compilation_is_labelled_by_its_file_and_a_step_by_its_function(tmp_path):
    step = find(opened(llvm_log(tmp_path)), "first/SROAPass")
    assert (step.parent.label, step.label) == ("v.c", "SROA @first")


def test_a_compile_inside_a_wrapper_is_labelled_by_the_model_and_the_users_line(tmp_path):
    files = ["/home/user/train.py", "/env/site-packages/transformers/utils/generic.py"]
    stack = [{"line": 41, "name": "main", "filename": 0}, {"line": 1075, "name": "wrapper", "filename": 1}]
    metrics = {"co_name": "wrapper", "co_filename": files[1], "co_firstlineno": 1075}
    guards = "| +- GuardManager: source=L['self'], accessed_by=X(key='self'), type=<class 'm.gpt2.GPT2Model'>"
    log = [
        *(header({"str": [file, number]}) for number, file in enumerate(files)),
        header({"dynamo_start": {"stack": stack}, **FRAME}),
        record("dynamo_cpp_guards_str", guards),
        header({"compilation_metrics": metrics, **FRAME}),
    ]
    (tmp_path / "trace.log").write_text("".join(log))
    assert find(opened(tmp_path / "trace.log"), "0_0").label == "0/0 GPT2Model from train.py:41"
