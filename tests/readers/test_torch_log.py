"""TORCH_TRACE logs, on the committed samples and on small logs written here."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from irlens_tui.analysis.navigation import family_of, opening_entry
from irlens_tui.diff.links import LinkIndex
from irlens_tui.model.problem import TraceError
from irlens_tui.readers.torch.reader import TorchTraceReader
from irlens_tui.storage import index_cache
from irlens_tui.storage.source import ReadOptions, Source
from irlens_tui.workspace.ids import find
from irlens_tui.workspace.run import Run
from tests.helpers import DATA, DEMO, cli, opened, read_bytes, records, statuses, text_at, unpack
from tests.readers.torch_samples import FRAME, graph, header, record

TRAIN = DATA / "torch" / "train_llama.log.gz"
ODD = DATA / "torch" / "odd_cases.log.gz"
VLLM = DEMO / "torch" / "vllm_passes.log.gz"
TRITON_CODE = """# AOT ID: ['0_inference']
# kernel path: /tmp/ab/cabc.py
# Topologically Sorted Source Nodes: [n0], Original ATen: [aten.cos]
# Source node to ATen node mapping:
#   n0 => n1
triton_poi_0 = async_compile.triton('triton_', '''
def triton_(x):
    pass
''', device_str='cuda')
def call(args):
    triton_poi_0.run(buf0)
"""


def lowering(aot_id, *ops):
    return record("before_post_grad_graph", graph(*ops)) + record(
        "inductor_output_code", f"# AOT ID: ['{aot_id}']"
    )


def pass_pair():
    return record("before_x", graph("sin", "cos")) + record("after_x", graph("sin", "cos", "tan"))


@pytest.fixture
def log(tmp_path):
    def write(*parts, name="trace.log"):
        (tmp_path / name).write_bytes("".join(parts).encode())
        return tmp_path / name

    return write


@pytest.fixture(scope="module")
def train():
    return opened(TRAIN)


def bases(*paths):
    return {row["id"]: row["base"] for row in records("ls", *paths) if row["kind"] == "step"}


def test_attempts_are_one_compile_with_function_and_marks(train):
    compiles = [(e.id, e.label, e.node.marks) for e in train.tree.root.children]
    assert compiles[0] == ("0_0", "0/0 forward train_llama.py:39", ("graph break",))
    assert compiles[2] == ("0_1", "0/1 forward train_llama.py:39", ("recompile", "graph break"))
    assert [entry.id for entry in family_of(find(train, "0_1/aot_joint_graph"))[1]] == ["0_0", "0_1"]


@pytest.mark.parametrize(("compile_id", "number"), [("0_0", 0), ("1_0", 1), ("0_1", 2), ("1_1", 3)])
@pytest.mark.parametrize("half", ["forward", "backward"])
def test_late_and_immediate_backwards_get_their_own_chain(train, compile_id, number, half):
    entry = find(train, f"{compile_id}/{half}/inductor_output_code")
    chain = []
    assert entry.node.text().content.startswith(f"# AOT ID: ['{number}_{half}']")
    while entry := train.tree.get(entry.node.input.base):
        chain.append(entry.node.name)
    assert chain[:4] == [
        "inductor_post_grad_graph",
        "before_post_grad_graph",
        f"aot_{half}_graph",
        "aot_joint_graph",
    ]
    assert chain[-1] == "dynamo_output_graph"


def test_details_say_why_it_recompiled_broke_and_took_long(train):
    details = find(train, "0_1").node.details()
    assert details["why it recompiled"] == [
        "a guard of 0/0 failed: tensor 'ids' size mismatch at index 1. expected 8, actual 12"
    ]
    (place,) = details["graph breaks"]
    assert place.startswith("/home/user/project/train_llama.py:41: ") and "`print`" in place
    assert details["where the time went"]["in all"] == "55.97 s"


def test_stacks_show_the_trigger_and_the_break(train):
    trigger, broke = find(train, "0_0").node.stacks()
    assert (trigger.frames[0].file, trigger.frames[0].line) == ("/home/user/project/train_llama.py", 48)
    assert broke.frames[-1].code.startswith("print(")


def test_a_failed_compile_is_marked_explained_and_opened_first():
    workspace = opened(ODD)
    failed = find(workspace, "3_0").node
    assert failed.marks == ("failed",)
    assert failed.details()["why it failed"] == "InductorError: RuntimeError: my pass cannot handle aten.tanh"
    assert opening_entry(workspace).id == "3_0/dynamo_error"
    assert len(find(workspace, "2_3").node.details()["why it recompiled"]) == 3
    assert find(workspace, "autograd0_0_0").node.name == "!0/0/0"


def linked_code(workspace, at, node):
    comparison = workspace.pair(find(workspace, at)).compare()
    assert comparison.status == "lowered"
    old, new = (side.text.content.split("\n") for side in (comparison.old, comparison.new))
    line = next(number for number, text in enumerate(old) if text.lstrip().startswith(f"{node}:"))
    return [
        new[at].strip() for at in sorted(LinkIndex(comparison.old, comparison.new).around(False, line).new)
    ]


def test_mappings_link_a_node_to_its_own_call(train):
    comment, call = linked_code(train, "0_0/forward/inductor_output_code", "mm_1")
    assert comment.startswith("# [Provenance debug handles] extern_kernels.mm:")
    assert call.startswith("extern_kernels.mm(")
    fused = linked_code(train, "0_0/forward/inductor_output_code", "embedding")
    assert fused[0].startswith("cpp_fused_add_embedding_mean_mul_pow_rsqrt_0 = ")
    assert fused[-1].startswith("cpp_fused_add_embedding_mean_mul_pow_rsqrt_0(")


def test_code_with_nothing_to_link_by_says_so(train):
    links = text_at(train, "0_0/backward/inductor_output_code").links()
    assert not links.old and "INDUCTOR_PROVENANCE=1" in links.method


def test_comments_link_by_post_grad_names_and_kernels_reach_the_table(log):
    info = {"triton_poi_0": {"only_config": [["XBLOCK", 8], ["num_warps", 4]], "compile_time_us": 7}}
    path = log(
        record("inductor_post_grad_graph", graph("sin", "cos")),
        record("inductor_output_code", TRITON_CODE),
        record("triton_kernel_info", json.dumps(info)),
    )
    workspace = opened(path)
    assert linked_code(workspace, "inductor_output_code", "n0") == []
    assert linked_code(workspace, "inductor_output_code", "n1")[-1] == "triton_poi_0.run(buf0)"
    assert [kernel.source_key for kernel in workspace.facts.kernels.values()] == ["cabc"]
    (row,) = records("stats", path)
    assert (row["id"], row["num_warps"], row["compile_us"]) == ("0_0/kernels/triton_poi_0", 4, 7)
    assert text_at(workspace, row["id"]).content.endswith("#   n0 => n1\ndef triton_(x):\n    pass\n")


def test_a_cache_hit_is_unknown_with_advice_never_no_change(log):
    path = log(
        *(record(name, graph("sin")) for name in ("aot_inference_graph", "inductor_post_grad_graph")),
        record("fx_graph_cache_hit", "{}"),
    )
    compile_row, _, step = records("ls", "--changes", path)[:3]
    assert compile_row["marks"] == ["cache hit"]
    assert step["status"] == "unknown" and "TORCHINDUCTOR_FORCE_DISABLE_CACHES=1" in step["note"]


def test_backwards_of_several_graphs_find_theirs_by_aot_id(log):
    aot = "".join(record(f"aot_{half}_graph", graph("sin")) for half in ("joint", "forward", "backward"))
    forwards = aot + lowering("0_forward") + aot + lowering("1_forward")
    workspace = opened(log(forwards, lowering("1_backward"), lowering("0_backward")))
    assert "0_backward" in text_at(workspace, "0_0/backward/inductor_output_code").content
    assert "1_backward" in text_at(workspace, "0_0/graph_2/backward/inductor_output_code").content


def test_an_old_logs_forward_graph_is_inference(log):
    path = log(record("aot_forward_graph", graph("sin")), record("inductor_post_grad_graph", graph("cos")))
    assert bases(path)["0_0/inductor_post_grad_graph"] == "0_0/aot_forward_graph"


def test_any_before_and_after_are_a_pair(log):
    names = ("before_a", "b_before", "b_after", "after_a", "after_c")
    assert list(bases(log(*(record(name, graph("sin")) for name in names))).values()) == [
        None,
        None,
        "0_0/b_before",
        "0_0/before_a",
        None,
    ]


def test_an_id_that_starts_again_is_a_new_compile_with_its_own_files(log):
    def process(file):
        stack = [{"line": 1, "name": "f", "filename": 0}]
        return header({"str": [file, 0]}) + header({"dynamo_start": {"stack": stack}, **FRAME})

    first, second = opened(log(process("a.py"), process("b.py"))).tree.root.children
    assert (first.id, second.id) == ("0_0", "0_0~2")
    assert [entry.node.stacks()[0].frames[0].file for entry in (first, second)] == ["a.py", "b.py"]


def test_odd_names_payloads_and_kinds_all_open(log):
    raw = "a\rb\fc\u2028d\n\n\te"
    workspace = opened(
        log(
            record("../x/é", raw),
            record("empty", ""),
            record("numbers", '{"a": NaN}'),
            record("fx_graph_runnable", "x", subgraph_name="inner"),
            header({"novel": {"value": float("nan")}, **FRAME}),
        )
    )
    assert text_at(workspace, "0_0/artifacts/.._x_é").content == raw
    assert (text_at(workspace, "empty").content, text_at(workspace, "empty").warnings) == ("", ())
    assert text_at(workspace, "numbers").content == '{\n  "a": NaN\n}\n'
    assert text_at(workspace, "0_0/inner/artifacts/fx_graph_runnable").content == "x"
    assert '"value": NaN' in text_at(workspace, "novel").content
    assert not workspace.facts.problems


@pytest.mark.parametrize("name", ["trace.txt", "dedicated_log_torch_trace_rank_0_x.log"])
@pytest.mark.parametrize(
    "rewrite",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.removesuffix("\n"),
        lambda text: re.sub(r"(?m)^(?=.)", "[rank0]:", text),
    ],
)
def test_forms_of_a_log_read_alike(log, name, rewrite):
    folder = log(pass_pair(), name=name).parent
    wanted = cli("ls", "--changes", folder)
    log(rewrite(pass_pair()), name=name)
    assert cli("ls", "--changes", folder) == wanted and "+1 -0" in wanted.out


def test_a_cut_payload_is_unknown_wherever_it_is_cut(log):
    whole = pass_pair()
    for size in range(whole.rindex('"}\n') + 2, len(whole) - 3, 7):
        assert statuses(log(whole[:size]))["0_0/after_x"] == "unknown"
    result = cli("diff", log(whole[:-30]), "--at", "after_x")
    assert result.code == 2 and "trace.log:8: the log ends inside after_x" in result.err


@pytest.mark.parametrize("lost", [len("        return (x,)\n\t\n") + 1, 40])
def test_a_cut_payload_is_unknown_with_another_log_appended(log, lost):
    assert (
        statuses(log(pass_pair()[:-lost], record("next", "x"), record("last", "x")))["0_0/after_x"]
        == "unknown"
    )


def test_a_wrong_checksum_mid_file_warns_and_still_shows(log):
    result = cli("diff", log(pass_pair().replace("tan", "exp"), record("next", "x")), "--at", "after_x")
    assert result.code == 1 and "exp" in result.out and "checksum" in result.err


def test_stray_lines_are_counted_and_spoil_no_payload(log):
    workspace = opened(log("hello\n", pass_pair().replace("\t        return", "noise\n\t        return")))
    assert text_at(workspace, "after_x").content == graph("sin", "cos", "tan")
    assert "3 lines" in str(workspace.facts.problems[0])


def test_a_header_glued_to_half_of_another_is_kept(log):
    workspace = opened(log(record("lost", "x")[:70], pass_pair()))
    assert text_at(workspace, "before_x").content == graph("sin", "cos")
    assert [problem.line for problem in workspace.facts.problems] == [1]


def test_a_record_over_the_limit_leaves_the_rest(log):
    path = log(record("huge", "x" * (3 << 20)), pass_pair())
    workspace = Run([str(path)], ReadOptions(max_record_bytes=1 << 20)).read()
    assert text_at(workspace, "huge").incomplete and not text_at(workspace, "after_x").incomplete
    assert "--max-record-mb" in str(workspace.facts.problems[0])


def test_a_followed_log_waits_for_half_a_record(log):
    whole = pass_pair()
    path = log(whole[:-60])
    workspace = Run([str(path)], ReadOptions(follow=True)).read()
    assert [entry.id for entry in workspace.tree.steps()] == ["0_0/before_x"]
    log(whole)
    workspace.loader.poll()
    workspace.loader.finish()
    assert workspace.pair(find(workspace, "after_x")).compare().status == "changed"
    assert not workspace.facts.problems


def test_the_cached_index_gives_the_same_tree(tmp_path, monkeypatch, private_cache):
    monkeypatch.setattr(index_cache, "MIN_INPUT_BYTES", 0)
    first = cli("ls", TRAIN, VLLM, "--json")
    assert list(private_cache.rglob("index/*"))
    assert cli("ls", TRAIN, VLLM, "--json") == first == cli("ls", TRAIN, VLLM, "--json", "--no-cache")


def test_code_across_blocks_keeps_its_kernels(log):
    code = TRITON_CODE.replace("# Source node to", "# padding\n" * 300_000 + "# Source node to")
    (kernel,) = opened(log(record("inductor_output_code", code))).facts.kernels.values()
    assert (kernel.name, kernel.source_key) == ("triton_poi_0", "cabc")


def test_two_ranks_as_two_files_show_the_extra_op_and_compile(tmp_path):
    rows = records("diff", *sorted((unpack(DATA / "torch" / "ranks.tar.xz", tmp_path) / "ranks").iterdir()))
    by_new = {row["new"]: row for row in rows}
    assert by_new["rank_1/0_0/inductor_post_grad_graph"]["ops"] == {"clamp_max": [0, 1]}
    assert by_new["rank_1/0_1/dynamo_output_graph"]["status"] == "added"


def test_compiles_pair_by_function_when_frame_numbers_shift(log):
    def compiled(function, frame):
        context = FRAME | {"frame_id": frame}
        metrics = header({"compilation_metrics": {"co_name": function, "co_filename": "m.py"}, **context})
        return record("dynamo_output_graph", graph(function), context) + metrics

    rows = records("diff", log(compiled("sin", 0), name="old"), log(compiled("cos", 0), compiled("sin", 1)))
    assert [row["status"] for row in rows] == ["added", "same"]


def test_many_ranks_open_without_being_read(log, tmp_path):
    for rank in range(12):
        log(pass_pair(), name=f"dedicated_log_torch_trace_rank_{rank}_x.log")
    workspace = Run([str(tmp_path)])
    workspace.loader.discover()
    assert (len(workspace.tree.root.children), workspace.loader.unread_roots) == (12, 11)
    assert text_at(workspace, "rank_11/0_0/before_x").content == graph("sin", "cos")


def test_a_renamed_log_takes_its_rank_from_its_records(log):
    path = log(
        record("torch_version", "{}", {}), record("before_x", "a", rank=3), record("before_x", "b", rank=4)
    )
    assert [entry.id for entry in opened(path).tree.root.children] == ["rank_3", "rank_4"]


def test_text_that_only_mentions_the_format_is_not_claimed():
    source = Source("notes.py", ReadOptions())
    assert not TorchTraceReader().claims(source, f"example = '''{record('a', 'b')}'''".encode())
    assert not TorchTraceReader().claims(source, header({"loss": 1}).encode())


def test_layout_noise_is_cosmetic_and_declared_inputs_are_values(train):
    assert statuses(TRAIN)["0_0/before_pre_grad_graph"] == "cosmetic"
    diff = train.pair(find(train, "1_0/forward/aot_forward_graph")).compare()
    first_op = next(n for n, line in enumerate(diff.new.text.content.split("\n"), 1) if "pow_1:" in line)
    assert first_op not in diff.diff.added_lines


def test_a_printed_diff_never_renames_an_op_with_its_namesake_value(log):
    old = graph("sin", "cos").replace("n0", "sin")
    path = log(
        record("before_x", old),
        record("after_x", graph("sin", "cos").replace("sin.default(x)", "sin.default(x, 2)")),
    )
    assert '-    n0: "f32[2]" = sin(x)' in cli("diff", path, "--at", "after_x").out


@pytest.fixture(scope="module")
def small_records():
    """Collect records of every name in the samples, without the bulky ones."""
    found = [r for path in (ODD, VLLM) for r in re.findall(rb"V.*\n(?:\t.*\n)*", read_bytes(path))]
    return [r for r in found if len(r) < 9000 and b'{"chromium_event"' not in r and b'{"describe_' not in r][
        :190
    ]


@given(data=st.data())
def test_damage_loses_only_the_records_that_it_touches(small_records, tmp_path_factory, data):
    hit = data.draw(st.integers(1, len(small_records) - 2))
    victim = small_records[hit]
    at = data.draw(st.integers(1, len(victim) - 1))
    filler = data.draw(st.sampled_from([b"\n", b'"', b"\xff", b"\0", b"]", b"\n\t", small_records[-1][:90]]))
    rest = data.draw(st.sampled_from([b"\n", victim[at + 1 :] or b"\n"]))
    path = tmp_path_factory.mktemp("damaged") / "dedicated_log_torch_trace_rank_0.log"
    path.write_bytes(b"".join([*small_records[:hit], victim[:at], filler, rest, *small_records[hit + 1 :]]))

    workspace = opened(path)
    starts = set()
    for entry in workspace.tree.walk():
        for lazy in (entry.node.details, entry.node.stacks):
            lazy and lazy()
        try:
            text = entry.node.text and entry.node.text()
        except TraceError:
            continue
        if text and not text.incomplete and not text.warnings:
            starts.add(entry.node.key[1])
    offset = 0
    for number, own in enumerate(small_records):
        assert number == hit or b'"has_payload"' not in own or offset in starts
        offset += at + len(filler) + len(rest) if number == hit else len(own)


class TestVllm:
    def test_passes_chain_from_the_baseline_in_each_range(self):
        rows = {row["id"].removeprefix("backbone/submod_2/"): row for row in records("ls", "--changes", VLLM)}
        first = rows["size_8/0.NoOpEliminationPass"]
        second = rows["size_8/1.SequenceParallelismPass"]
        assert first["base"] == "backbone/submod_2/size_8/before_post_grad_graph"
        assert first["label"] == "0 Inductor + NoOpEliminationPass"
        assert (second["base"], second["name"], second["status"]) == (
            first["id"],
            "SequenceParallelismPass",
            "changed",
        )
        assert rows["size_8/4.RenumberPass"]["status"] == "cosmetic"
        assert rows["range_1-64/1.RMSNormQuantFusionPass"]["name"] == "RMSNormQuantFusionPass"
        assert rows["size_8/VllmIRInplaceFunctionalizationPass"]["base"].endswith("before_pre_grad_graph")
        assert rows["backbone/submod_4/size_8"]["marks"] == ["reused"]
        assert {
            "backbone/vllm_compilation_config",
            "backbone/vllm_patterns.ActivationQuantFusionPass",
        } < rows.keys()

    def test_only_the_pass_that_did_it_is_blamed(self):
        rows = records("blame", VLLM, "--find", r"reduce_scatter\.default")
        assert {row["name"] for row in rows if row["after"] > row["before"]} <= {
            "SequenceParallelismPass",
            "inductor_output_code",
        }
        assert rows[0]["id"] == "backbone/submod_2/size_8/1.SequenceParallelismPass"

    @pytest.mark.parametrize("context", [FRAME, {}])
    def test_a_release_without_pass_records_names_the_dump_variable(self, log, context):
        start = {"submod_name": "submod_0", "compile_range_start": 1, "compile_range_end": 9}
        path = log(
            record("vllm_compilation_config", '{"prefix": "head"}', context),
            record("vllm_piecewise_compile_start", json.dumps(start), context),
            record("before_post_grad_graph", graph("sin"), context),
            record("inductor_post_grad_graph", graph("sin"), context),
            record("dynamo_cpp_guards_str", "guards"),
        )
        workspace = opened(path)
        assert (
            "VLLM_DEBUG_DUMP_PATH"
            in find(workspace, "head/submod_0/range_1-9/inductor_post_grad_graph").node.note
        )
        assert text_at(workspace, "0_0/artifacts/dynamo_cpp_guards_str").content == "guards"

    def test_a_missing_baseline_or_pass_is_said(self, log):
        names = ("0.A", "2.B", "2.B.before_cleanup", "0.A")
        rows = [
            r
            for r in records("ls", log(*(record(f"vllm_post_grad.{n}", graph()) for n in names)))
            if "base" in r
        ]
        assert [row["base"] for row in rows] == [None, "0_0/0.A", "0_0/2.B", None]
        assert "missing numbers" in rows[1]["note"] and "not in the log" in rows[3]["note"]

    def test_interleaved_cached_graphs_are_not_tied_to_code(self, log):
        aot = record("aot_inference_graph", graph("sin"))
        loaded = record("inductor_post_grad_graph", graph("sin")) + record("fx_graph_bundled_cache_hit", "{}")
        assert [key.split("/")[1] for key in bases(log(aot, aot, loaded, loaded))] == [
            "graph_1",
            "graph_2",
            "graph_3",
            "graph_4",
        ]


def start(function, file_number, context=FRAME):
    return header(
        {"dynamo_start": {"stack": [{"line": 3, "name": function, "filename": file_number}]}, **context}
    )


def by_process(pid, *parts):
    return "".join(parts).replace(" 42 torch", f" {pid} torch")


def test_forked_children_keep_their_own_compiles_and_file_numbers(log):
    path = log(
        header({"str": ["parent.py", 0]}),
        by_process(43, start("left", 0)),
        by_process(44, header({"str": ["child.py", 1]}), start("right", 1)),
        by_process(43, header({"str": ["other.py", 1]}), record("dynamo_output_graph", graph("relu"))),
        by_process(44, record("dynamo_output_graph", graph("tanh"))),
    )
    run = opened(path)
    assert [(entry.label, entry.node.marks) for entry in run.tree.root.children] == [
        ("0/0 left parent.py:3", ("pid 43",)),
        ("0/0 right child.py:3", ("pid 44",)),
    ]
    assert text_at(run, "0_0/dynamo_output_graph").content == graph("relu")
    assert text_at(run, "0_0~2/dynamo_output_graph").content == graph("tanh")


def test_the_threads_of_an_old_log_share_a_compile(log):
    path = log(
        by_process(139877824898048, record("before_x", graph("sin"))),
        by_process(139877824000000, record("after_x", graph("cos"))),
    )
    assert bases(path)["0_0/after_x"] == "0_0/before_x"


def test_a_compile_that_names_no_function_is_named_by_its_frame(log):
    limit = header({"compilation_metrics": {"fail_type": "Unsupported"}, **FRAME, "frame_compile_id": 1})
    run = opened(log(header({"str": ["m.py", 0]}), start("step", 0), limit))
    assert [entry.label for entry in run.tree.root.children] == ["0/0 step m.py:3", "0/1 step m.py:3"]


def test_a_kernel_has_the_stacks_that_inductor_recorded(log):
    outer = '  File "m.py", line 20, in forward\n    return self.mlp(x)\n'
    inner = '  File "m.py", line 14, in mlp\n    h = gelu(x)\n        ^^^^^^^\n'
    recorded = {
        "triton_poi_0:1": [outer + inner],
        "triton_poi_0:2": [outer + inner, outer],
        "other:3": [inner],
    }
    path = log(
        record("inductor_output_code", TRITON_CODE),
        record("inductor_provenance_tracking_kernel_stack_traces", json.dumps(recorded)),
    )
    stacks = find(opened(path), "kernels/triton_poi_0").node.stacks()
    assert [[(frame.line, frame.code) for frame in stack.frames] for stack in stacks] == [
        [(20, "return self.mlp(x)"), (14, "h = gelu(x)")],
        [(20, "return self.mlp(x)")],
    ]


@pytest.mark.parametrize("runs", [("cold", "warm"), ("warm", "cold")])
def test_a_step_that_a_cache_hit_did_not_log_is_unknown(log, tmp_path, runs):
    dynamo = record("dynamo_output_graph", graph("sin"))
    code = record("inductor_output_code", TRITON_CODE)
    log(dynamo, record("before_post_grad_graph", graph("sin")), code, name="cold")
    log(dynamo, code, record("fx_graph_cache_hit", "{}"), name="warm")
    result = cli("diff", *(tmp_path / run for run in runs), "--json")
    assert ([row["status"] for row in result.records], result.code) == (
        ["same", "unknown", "same", "same"],
        0,
    )
    assert result.err.count("a cache hit does not log this step") == 1


def test_a_kernel_that_a_cache_hit_lacks_is_removed(log):
    old = log(record("inductor_output_code", TRITON_CODE), name="old")
    new = log(record("inductor_output_code", "# AOT ID: ['0_inference']"), record("fx_graph_cache_hit", "{}"))
    assert [row["status"] for row in records("diff", old, new)] == ["changed", "removed"]


def test_a_warm_start_of_vllm_adds_and_removes_nothing(log):
    warm = log(
        record("inductor_output_code", TRITON_CODE, {}),
        record("fx_graph_cache_hit", "{}", {}),
        record("vllm_execution_code", "pass", {}),
    )
    result = cli("diff", VLLM, warm, "--json")
    assert {row["status"] for row in result.records} == {"unknown"}
    assert (result.code, "VLLM_DISABLE_COMPILE_CACHE=1" in result.err) == (2, True)


def test_a_payload_keeps_its_own_tabs(log):
    text = text_at(opened(log(record("notes", "a\tb\n\tc"))), "notes")
    assert (text.content, text.warnings) == ("a\tb\n\tc", ())


def test_metrics_with_a_provenance_name_their_function_unless_they_are_cut(log):
    metrics = {
        "co_name": "f",
        "co_filename": "m.py",
        "co_firstlineno": 3,
        "inductor_provenance": ['{"a": {}}'],
    }
    line = header({"compilation_metrics": metrics, **FRAME})
    whole = opened(log(record("notes", "a"), line))
    assert (find(whole, "0_0").label, whole.health().damaged) == ("0/0 f m.py:3", False)
    cut = opened(log(record("notes", "a"), line[: line.index("{}}") + 2] + "\n"))
    assert (find(cut, "0_0").label, cut.health().damaged) == ("0/0", True)
