"""What people have when they did not set TORCH_TRACE: stderr, caches, tlparse's folder and drawn graphs."""

import json
import re
from itertools import zip_longest

import pytest

from irlens_tui.readers.torch.dot_graph import fx_text
from irlens_tui.readers.torch.logs.scan import TorchLogsScan
from irlens_tui.storage import raw
from irlens_tui.storage.source import ReadOptions, Source
from irlens_tui.workspace.ids import find
from irlens_tui.workspace.run import Run
from tests.helpers import DATA, ROOT, cli, opened, read_bytes, records, text_at, unpack
from tests.readers.torch_samples import FRAME, graph, header, record

TORCH = DATA / "torch"
MLP = TORCH / "logs_mlp.log.gz"
RANKS = TORCH / "logs_ranks.log.gz"
COLD = TORCH / "logs_train_cold.log.gz"
WARM = TORCH / "logs_train_warm.log.gz"
STAGES = ["dynamo_output_graph", "aot_inference_graph", "inductor_post_grad_graph", "inductor_output_code"]
MODULE = "xx/cxxydygjtpssjcgyhqn3e5cjemrpwq6qb55jk762zmk7ahwzgg6p.py"


@pytest.fixture(scope="module")
def tlparse(tmp_path_factory):
    return unpack(TORCH / "tlparse_mlp.tar.xz", tmp_path_factory.mktemp("tlparse"))


@pytest.fixture
def cache(tmp_path):
    return unpack(TORCH / "inductor_cache.tar.xz", tmp_path / "cache")


@pytest.fixture
def drawn(tmp_path):
    return unpack(TORCH / "pass_graphs.tar.xz", tmp_path) / "dump"


@pytest.fixture
def saved(tmp_path):
    def save(data):
        (tmp_path / "job.log").write_bytes(data)
        return tmp_path / "job.log"

    return save


def comparable(text):
    """Load the links and the graph that names the inputs, since two functions are never equal."""
    return text._replace(
        links=text.links and text.links(), traced_from=text.traced_from and text.traced_from().content
    )


def texts(path):
    run = opened(path)
    assert not run.facts.problems
    return {entry.id: comparable(entry.node.text()) for entry in run.tree.walk() if entry.node.text}


def statuses(*arguments):
    return {row["new"] or row["old"]: row["status"] for row in records("diff", *arguments)}


def test_a_log_has_the_compiles_of_a_trace():
    run = opened(MLP)
    assert [(entry.label, entry.node.marks) for entry in run.tree.root.children] == [
        ("0/0 forward mlp.py:13", ("graph break",)),
        ("1/0 torch_dynamo_resume_in_forward_at_16 mlp.py:16", ()),
        ("0/1 forward mlp.py:13", ("recompile", "graph break")),
        ("1/1 torch_dynamo_resume_in_forward_at_16 mlp.py:16", ("recompile",)),
    ]
    steps = [row for row in records("ls", MLP) if row["kind"] == "step" and row["parent"] == "0_0"]
    assert [row["name"] for row in steps] == STAGES
    assert [row["base"] for row in steps[1:]] == [row["id"] for row in steps[:-1]]
    assert [row["name"] for row in records("stats", MLP)][:2] == [
        "cpp_fused_gelu_0",
        "cpp_fused_add_gt_sum_1",
    ]


def test_a_log_says_why_it_recompiled_and_where_the_graph_broke():
    run = opened(MLP)
    details = find(run, "0_1").node.details()
    assert details["why it recompiled"] == [
        "a guard of 0/0 failed: tensor 'x' size mismatch at index 0. expected 4, actual 8"
    ]
    assert details["graph breaks"][0].startswith("/home/user/proj/mlp.py:16: Data-dependent branching")
    assert find(run, "0_0").node.stacks()[0].frames[-1].code == "if y.sum() > 1e6:"


def test_a_compile_that_is_never_named_shows_its_first_line():
    assert find(opened(COLD), "0_0").label == "0/0 from train.py:7"


def test_the_log_the_cache_and_tlparse_give_the_same_texts(tlparse, cache):
    logged = texts(MLP)
    parsed = texts(tlparse)
    for name in ("0_1/dynamo_output_graph", "0_1/inductor_post_grad_graph", "0_1/recompile_reasons"):
        assert logged[name].content == parsed[name].content
    code = "1_0/inductor_output_code"
    assert logged[code].content == parsed[code].content == (cache / MODULE).read_text()


def test_a_step_that_the_log_lacks_is_unknown_and_names_the_setting(tlparse):
    result = cli("diff", tlparse, MLP, "--json")
    assert result.code == 0
    assert {row["status"] for row in result.records} == {"same", "cosmetic", "unknown"}
    assert "add pre_grad_graphs to TORCH_LOGS" in result.out + result.err


def test_training_has_a_forward_and_a_late_backward():
    bases = {row["id"]: row["base"] for row in records("ls", COLD) if row["kind"] == "step"}
    for half in ("forward", "backward"):
        assert bases[f"0_0/{half}/inductor_post_grad_graph"] == f"0_0/{half}/aot_{half}_graph"
        assert text_at(opened(COLD), f"0_0/{half}/inductor_output_code").content.startswith(
            f"# AOT ID: ['0_{half}']"
        )


@pytest.mark.parametrize("runs", [(COLD, WARM), (WARM, COLD)])
def test_a_warm_log_is_no_change(runs):
    assert "cache hit" in find(opened(WARM), "0_0").node.marks
    found = statuses(*runs)
    assert set(found.values()) <= {"same", "cosmetic", "unknown"}
    assert found["0_0/backward/inductor_output_code"] == "same"
    assert found["0_0/backward/inductor_post_grad_graph"] == "unknown"


def test_ranks_stay_apart_however_their_lines_interleave(saved):
    expected = texts(RANKS)
    assert '"f32[4, 16]' in expected["rank_0/0_0/dynamo_output_graph"].content
    assert '"f32[5, 16]' in expected["rank_1/0_0/dynamo_output_graph"].content
    lines = read_bytes(RANKS).splitlines(keepends=True)
    by_rank = ([line for line in lines if line.startswith(b"[rank%d]" % rank)] for rank in (0, 1))
    mixed = b"".join(a + b + b"loss 2.3\n" for a, b in zip_longest(*by_rank, fillvalue=b""))
    assert texts(saved(mixed)) == expected


def test_processes_without_a_rank_stay_apart(saved):
    run = opened(saved(re.sub(rb"\[rank\d\]:", b"", read_bytes(RANKS))))
    assert len(run.tree.root.children) == 8
    assert find(run, "0_0~2").node.marks == ("pid 27295", "graph break")


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: re.sub(rb"(?m)^", b"2026-01-05T10:00:00.1Z stderr F ", data),
        lambda data: re.sub(rb"(?m)^", b"\x1b[1;36m(Worker pid=7)\x1b[0;0m ", data),
        lambda data: data.replace(b"relu: ", b"relu\x1b[0m: "),
        lambda data: re.sub(rb"(?m)^(?=.*TRACED)", b"\r 10%|#   | 1/10", data),
        lambda data: b"step 0\n" * 20_000 + data.rstrip(),
    ],
)
def test_a_log_as_people_save_it(saved, change):
    assert texts(saved(change(read_bytes(MLP)))) == texts(MLP)


def test_messages_survive_the_ends_of_blocks(saved, monkeypatch):
    expected = texts(MLP)
    monkeypatch.setattr(raw, "CHUNK", 97)
    assert texts(saved(read_bytes(MLP))) == expected


@pytest.mark.parametrize(("word", "step"), [(b"erf: ", STAGES[1]), (b"def call(", STAGES[3])])
def test_a_log_that_was_cut_is_not_compared(saved, word, step):
    data = read_bytes(MLP)
    run = opened(saved(data[: data.index(word)]))
    assert text_at(run, f"0_0/{step}").incomplete
    assert run.facts.damaged


def test_a_log_that_starts_inside_a_message_says_so(saved):
    data = read_bytes(MLP)
    assert "starts inside a message" in cli("ls", saved(data[data.index(b"erf: ") :])).err


def test_a_message_that_another_rank_wrote_into_is_not_compared(saved):
    lines = read_bytes(RANKS).splitlines(keepends=True)
    first, second = (b"".join(line for line in lines if line.startswith(b"[rank%d]" % n)) for n in (0, 1))
    at = first.index(b"erf: ")
    found = texts(saved(first[:at] + second + first[at:]))
    assert [name for name, text in texts(RANKS).items() if found[name] != text] == [f"rank_0/0_0/{STAGES[1]}"]
    assert found[f"rank_0/0_0/{STAGES[1]}"].incomplete


def test_source_files_that_mention_these_formats_are_not_claimed():
    assert cli("ls", ROOT / "irlens_tui" / "readers" / "torch").code == 2
    assert cli("ls", __file__).code == 2


def test_tlparse_folder_has_functions_times_and_stacks(tlparse):
    run = opened(tlparse)
    assert find(run, "0_1").label == "0/1 forward mlp.py:13"
    assert find(run, "0_0").node.details()["where the time went"]["in all"] == "16.64 s"
    assert find(run, "0_0/kernels/cpp_fused_gelu_0").node.stacks()[0].frames[-1].line == 14


def test_a_cache_lists_its_modules_in_order_with_their_kernels(cache):
    modules = [row["label"] for row in records("ls", cache) if row["kind"] == "step"]
    assert [label.split()[0] for label in modules] == [f"{number}_inference" for number in range(4)]
    assert len(records("stats", cache)) == 6
    assert [row["name"] for row in records("stats", cache / MODULE)] == ["cpp_fused_mul_relu_0"]


def test_modules_pair_whatever_their_hashes(cache, tmp_path):
    edited = unpack(TORCH / "inductor_cache.tar.xz", tmp_path / "edited")
    module = edited / "xx" / f"c{'a' * 51}.py"
    module.write_text((cache / MODULE).read_text().replace("(2.0)", "(3.0)"))
    (edited / MODULE).unlink()
    differing = [name for name, status in statuses(cache, edited).items() if status != "same"]
    assert differing == [module.name, f"{module.name}/kernels/cpp_fused_mul_relu_0"]
    assert list(statuses(cache / MODULE, module).values()) == ["changed"]


def test_each_drawn_pass_is_one_step(drawn):
    changes = {row["new"]: row["ops"] for row in records("diff", drawn) if row["status"] == "changed"}
    assert list(changes) == [
        "inductor_passes/6_remove_noop_ops",
        "inductor_passes/12_pass_pattern_1+pattern_matcher",
        "inductor_passes/24_pass_pattern_2+pattern_matcher",
    ]
    assert changes["inductor_passes/6_remove_noop_ops"] == {"clone": [1, 0]}
    assert len(records("blame", drawn, "--find", "addmm")) == 1
    assert "order of a node's inputs" in find(opened(drawn), "6_remove_noop_ops").node.note


def test_a_drawing_becomes_fx_text(drawn):
    dot = (drawn / "pass_6_remove_noop_ops_input_graph.dot").read_text()
    assert (
        '  amax: "f32[4, 1][1, 1]" = torch.ops.aten.amax.default({div}, [-1], True)\n' in fx_text(dot).content
    )
    assert not fx_text(dot).incomplete
    assert fx_text(dot[: dot.index("clone -> add")]).incomplete


def test_program_output_without_ir_names_the_cache(saved):
    assert "TORCHINDUCTOR_FORCE_DISABLE_CACHES=1" in cli("ls", saved(b"step 0 loss 2.31\n")).err


def test_a_log_that_cannot_show_its_cache_hits_removes_nothing(saved):
    hidden = rb"(?m)^.*(?:\[__output_code\]|\[1/0\] \[__post_grad_graphs\]).*\n"
    assert statuses(MLP, saved(re.sub(hidden, b"", read_bytes(MLP))))[f"1_0/{STAGES[2]}"] == "unknown"


def test_a_growing_log_ends_as_a_whole_one_does(saved):
    data = read_bytes(MLP)
    path = saved(b"")
    scan = TorchLogsScan(Source(str(path), ReadOptions(follow=True)))
    tree = Run([str(MLP)]).tree
    for start in range(0, len(data), 1500):
        with path.open("ab") as log:
            log.write(data[start : start + 1500])
        for batch in scan.read():
            tree.merge(batch)
    assert {entry.id: comparable(entry.node.text()) for entry in tree.walk() if entry.node.text} == texts(MLP)


def test_an_unnamed_compile_is_not_paired_with_the_function_of_its_first_line(saved):
    def compiled(function, frame):
        context = FRAME | {"frame_id": frame}
        metrics = header({"compilation_metrics": {"co_name": function, "co_filename": "train.py"}, **context})
        return record("dynamo_output_graph", graph("sin"), context) + metrics

    trace = saved((compiled("step", 0) + compiled("forward", 7)).encode())
    assert {row["new"]: row["old"] for row in records("diff", trace, COLD)}[
        f"0_0/{STAGES[0]}"
    ] == f"0_0/{STAGES[0]}"


def test_beside_a_raw_log_tlparses_files_are_no_steps(tmp_path):
    folder = unpack(TORCH / "tlparse_mlp.tar.xz", tmp_path)
    (folder / "payloads").mkdir(exist_ok=True)
    (folder / "payloads" / "04fb7995b00e62be365b287628f8489f.txt").write_text("a record with no name\n")
    (folder / "raw.log").write_text(record("dynamo_output_graph", graph("sin")))
    result = cli("ls", folder, "--json")
    assert [row["id"] for row in result.records if row["kind"] == "step"] == ["0_0/dynamo_output_graph"]
    assert not result.err
    copy = next(folder.glob("*/aot_inference_graph_*.txt"))
    assert cli("show", folder, "--at", copy.name).out == copy.read_text()


def test_containers_with_one_process_id_stay_apart(tmp_path):
    lines = read_bytes(MLP).splitlines(keepends=True)
    log = tmp_path / "compose.log"
    log.write_bytes(b"".join(b"web-1  | " + line + b"web-2  | " + line for line in lines))
    alone = texts(MLP)
    assert texts(log) == {f"web-{n}/{name}": text for n in (1, 2) for name, text in alone.items()}


def test_a_log_that_docker_stored_as_json_is_not_read_with_its_escapes(tmp_path):
    log = tmp_path / "container-json.log"
    lines = read_bytes(MLP).decode().splitlines(keepends=True)
    log.write_text("".join(json.dumps({"log": line, "stream": "stderr"}) + "\n" for line in lines))
    assert cli("ls", log).code == 2


def test_two_warm_starts_of_vllm_pair_whatever_their_order_of_loading(tmp_path):
    def warm_start(name, *ops):
        traced = (record("aot_inference_graph", graph(op), {}) for op in ops)
        loaded = (
            record("inductor_post_grad_graph", graph(op), {}) + record("fx_graph_cache_hit", "{}", {})
            for op in ops
        )
        (tmp_path / name).write_text("".join([*traced, *loaded]))
        return tmp_path / name

    old = warm_start("old.log", "sin", "cos", "exp")
    rows = records("diff", old, warm_start("new.log", "exp", "sin", "cos"))
    assert [row["status"] for row in rows] == ["same"] * 6
    rows = records("diff", old, warm_start("edited.log", "exp", "sin", "tan"))
    assert [row["ops"] for row in rows if row["status"] != "same"] == [{"cos": [1, 0], "tan": [0, 1]}] * 2
    assert cli("show", old, "--at", "graph_1/aot_inference_graph").out == graph("sin")
