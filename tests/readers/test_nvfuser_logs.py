import random
import re
import shutil

import pytest

from irlens_tui.storage.source import ReadOptions
from irlens_tui.workspace.run import Run
from tests.helpers import DATA, DEMO, cli, opened, read_bytes, records, statuses, text_at, unpack

SAMPLES = DATA / "nvfuser"
SOFTMAX = read_bytes(DEMO / "nvfuser" / "softmax.log.gz").decode()
SEGMENTS = read_bytes(SAMPLES / "segments.log.gz").decode()
PARALLEL = read_bytes(SAMPLES / "parallel.log.gz").decode()
KERNEL = "nvfuser_inner_persistent_f0_c1_r0_g0"
LOWERING = SOFTMAX[SOFTMAX.index("After initialize") : SOFTMAX.index("\n%Kernel {")]


@pytest.fixture
def log(tmp_path):
    def write(content, name="run.log"):
        (tmp_path / name).write_bytes(content.encode())
        return tmp_path / name

    return write


@pytest.fixture
def folders(tmp_path):
    return unpack(SAMPLES / "folders.tar.xz", tmp_path)


def changed(*paths):
    return [name.rpartition("/")[2] for name, status in statuses(*paths).items() if status == "changed"]


def test_only_the_passes_that_changed_something_are_blamed():
    """Not those that print before their header, nor a snapshot that also lists the transforms."""
    assert changed(DEMO / "nvfuser") == [
        *("ConsecutiveCastPass", "FMinFMaxPromotionPass", "RemoveBcastSqueeze", "replaceSymbolicSizes"),
        *("LoopNestGenerator", "insertAllocations", "reuseMemoryAllocations", "UnrollPass", "IndexLowering"),
        *("generateConditionalFromPredicate", "allocateCommonScalars", "KIRCleaner"),
    ]
    assert [row["name"] for row in records("blame", DEMO / "nvfuser", "--find", "squeeze")] == [
        "RemoveBcastSqueeze"
    ]


def test_each_runtime_starts_afresh_and_headerless_blocks_get_no_stage(log):
    rows = {row["id"]: row for row in records("ls", log(SEGMENTS))}
    assert rows["fusion_2/before_concretization"]["base"] is None
    assert (rows["fusion_1/kernel_math~2"]["name"], rows["fusion_1/kernel_math~2"]["base"]) == (
        "%kernel_math",
        None,
    )
    assert [row["name"] for row in rows.values() if row["parent"] == "fusion_1/segments"] == [
        *("g2 reduction", "g0 pointwise", "g1 reduction", "g3 pointwise")
    ]


def test_a_scheduler_hint_is_no_launch(log):
    (row,) = records("stats", log(SOFTMAX))
    assert [row[key] for key in ("registers", "spill_bytes", "shared_bytes", "grid", "block")] == [
        *(30, 0, 128, [128, 1, 1], [128, 1, 1])
    ]


def test_launches_of_serially_compiled_kernels_with_both_kinds_of_shared_memory(log):
    later_call = re.search("Launch Parameters.*\n", SEGMENTS)[0]
    rows = records("stats", log(SEGMENTS + later_call))
    assert [row["grid"][:2] for row in rows[4:]] == [[32, 1], [16, 1], [8, 16], [32, 1]]
    assert (rows[0]["shared_bytes"], rows[0]["estimated"]) == (128 + 256, [])


def test_launches_are_not_assigned_where_their_order_is_in_doubt(log, folders):
    last_kernel = SEGMENTS[SEGMENTS.rindex("%Kernel {") :]
    for path in (log(PARALLEL), log(last_kernel, "tail.log"), folders / "v0.2.24_segments"):
        rows = records("stats", path)
        assert {(row["grid"], row["block"], *row["estimated"]) for row in rows} == {
            (None, None, "shared_bytes")
        }


def test_a_called_function_s_spills_are_not_the_kernel_s(log):
    called = "ptxas info    : Function properties for helper\nptxas         .     8 bytes stack frame, "
    called += "8 bytes spill stores, 8 bytes spill loads\n"
    content = SOFTMAX.replace("0 bytes spill stores", "24 bytes spill stores")
    content = content.replace("ptxas info    : Used", called + "ptxas info    : Used")
    assert records("stats", log(content))[0]["spill_bytes"] == 24


def test_an_interleaved_log_says_so_and_compares_nothing(log):
    result = cli("ls", log(PARALLEL), "--changes", "--json")
    assert result.err.count("NVFUSER_DISABLE=parallel_compile") == 1
    assert {row["status"] for row in result.records if row["kind"] == "step"} == {"unknown"}
    assert sum(row["kind"] == "kernel" for row in result.records) == 8
    assert "parallel_compile" in cli("show", log(PARALLEL), "--at", "r0_g3/lowering").err
    assert "After build thread_pred_map_After :" in text_at(opened(log(PARALLEL)), "fusion_2/stdout").content


def snapshots(*passes):
    return "".join(f"After {name}:\nT1_l[] = f({number});\n" for number, name in enumerate(passes))


@pytest.mark.parametrize(
    "content",
    [
        snapshots(*"AABB"),
        PARALLEL[: PARALLEL.index("After initialize")],
        PARALLEL[PARALLEL.rindex("======= Codegen") :],
        snapshots(*"ABACBC"),
        snapshots(*"ABAB") + "PRINTING: __tmp_nvfuser_1.cu\nPRINTING: __tmp_nvfuser_2.cu\n",
        snapshots(*"AB") + "After AT1_l[] = f(i1);\n:\n" + snapshots("C"),
    ],
)
def test_each_sign_of_interleaving(content, log):
    result = cli("ls", log(content), "--json")
    assert "parallel_compile" in result.err
    assert not any(row.get("base") for row in result.records)


def test_lowerings_that_no_name_follows_are_kept_apart(log):
    found = statuses(log(LOWERING * 2))
    assert found["unnamed_kernel~2/initialize_lowering"] == "unknown"
    assert found["unnamed_kernel/lowerToInlinePtx"] == found["unnamed_kernel~2/lowerToInlinePtx"] == "same"


def test_the_program_s_output_is_no_change(log):
    output = "Inputs:\nAfter warm-up:\nloss = 0.5\ntensor([1., 2.],\n       device='cuda:0')\n"
    noisy = output + SOFTMAX.replace("\n%Kernel {", output + "\n%Kernel {") + output
    assert statuses(log(noisy)) == statuses(log(SOFTMAX))
    assert text_at(opened(log(noisy)), "stdout").content == noisy


def test_a_pass_is_not_blamed_for_one_whose_header_was_lost(log):
    found = statuses(log(SOFTMAX.replace("Fusion after pass: ConsecutiveCastPass\n", "")))
    assert found["fusion_1/AddAxiomsPass"] == "unknown"
    found = statuses(log(SOFTMAX.replace("After validateMma:", "After validateM\ufffd")))
    assert found[f"{KERNEL}/validate1dTmaLoad"] == found[f"{KERNEL}/validateReductions"] == "unknown"


@pytest.mark.parametrize("header", ["Fusion after pass: AddAxiomsPass\n", "After validateIr:\n"])
def test_a_snapshot_that_is_cut_at_a_line_end_is_not_compared(header, log):
    cut = SOFTMAX.index(";\n", SOFTMAX.index(header)) + 2
    last = re.search(r"(\w+):?\n", header)[1]
    assert records("diff", log(SOFTMAX), "--at", last)[0]["status"] == "same"
    assert cli("diff", log(SOFTMAX[:cut]), "--at", last).code == 2


def test_a_folder_is_joined_by_kernel_id(folders):
    rows = records("ls", folders / "v0.2.24_segments")
    kernels = [row["id"] for row in rows if row["kind"] == "kernel"]
    assert len(kernels) == 8
    for kernel in kernels:
        assert [row["name"] for row in rows if row["parent"] == kernel] == ["fusion_ir_graph", "cuda_to_file"]

    workspace = opened(folders / "v0.2.36_reshape")
    *_, kernel, graph = workspace.tree.root.children
    names = [step.node.name for step in workspace.tree.children(kernel)]
    assert names == ["kernel_ir", "cuda_kernel", "cuda_to_file", "ptx"]
    assert "overwrites" in graph.node.note
    assert text_at(workspace, "ptx").content.endswith("\0")


def test_cuda_opens_at_the_kernel(log):
    preamble = "namespace nvf {\n__global__ void helper() {}\n" + "int x;\n" * 11_000
    path = log(preamble + "__global__ void nvfuser_7() {\n}\n}\n", "__tmp_nvfuser_7.cu")
    text = text_at(opened(path), "nvfuser_7/cuda_to_file")
    assert (text.dialect, text.preamble, text.incomplete) == ("cpp", 11_002, False)


def test_runs_with_the_same_kernel_ids_stay_apart(folders):
    folder = folders / "v0.2.36_reshape"
    both = [row["id"] for row in records("ls", folders) if row["name"] == "nvfuser_pointwise_f0_c1_r0_g0"]
    assert [own.partition("/")[0] for own in both] == ["v0.2.24_segments", "v0.2.36_reshape"]
    shutil.copy(folder / "stdout.log", folder / "second.log")
    assert [row["registers"] for row in records("stats", folder)] == [22, 22, None]


def test_a_log_that_two_processes_appended_to(log):
    rows = records("stats", log(SOFTMAX + SOFTMAX.replace("Used 30", "Used 40")))
    assert [(row["id"], row["registers"]) for row in rows] == [(KERNEL, 30), (f"{KERNEL}~2", 40)]


@pytest.mark.parametrize(
    "form",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace("\n", " \n"),
        lambda text: text.replace(":\n", ":\r\n"),
        lambda text: text.rstrip("\n"),
        lambda text: "".join(f"[rank0]:{line}\n" for line in text.split("\n")),
    ],
)
def test_files_as_people_have_them(form, log):
    assert statuses(log(form(SOFTMAX), "out")) == statuses(log(SOFTMAX))
    assert records("stats", log(form(SOFTMAX), "out")) == records("stats", log(SOFTMAX))


def test_a_growing_log_keeps_its_ids_and_reports_nothing(log):
    path = log(SOFTMAX[:3000])
    workspace = Run([str(path)], ReadOptions(follow=True)).read()
    seen = set()
    for start in range(3000, len(SOFTMAX), 50_000):
        with path.open("a") as file:
            file.write(SOFTMAX[start : start + 50_000])
        workspace.loader.poll()
        workspace.loader.finish()
        seen |= {entry.id for entry in workspace.tree.walk()}
    assert seen == {entry.id for entry in opened(path).tree.walk()}
    assert not workspace.facts.problems


def test_a_script_that_mentions_the_markers_is_not_claimed(log):
    script = 'assert "%kernel {" in out\nprint("Inputs:")  # After validateIr:\n'
    assert "no known trace" in cli("ls", log(script, "check")).err


@pytest.mark.parametrize("seed", range(18))
def test_damage_loses_only_what_it_touches(seed, log):
    rng = random.Random(seed)
    content = (SOFTMAX, SEGMENTS, (SAMPLES / "segmented_fusion0.dot").read_text())[seed % 3]
    at, other = (rng.randrange(len(content) // 8, len(content)) for _ in range(2))
    junk = ("", content[other : other + 300], "".join(rng.choices("{}[]()=;\n T0_", k=60)))[seed // 3 % 3]
    damaged = content[:at] + (junk + content[at + 40 :] if junk else "")
    assert cli("ls", log(damaged), "--changes").code == 0

    kept = {step.node.text().content for step in opened(log(damaged)).tree.steps() if step.node.text}
    for step in opened(log(content)).tree.steps():
        text = step.node.text().content
        start = content.find(text)
        if 0 <= start < at - len(text) - 100 or (junk and start > at + 200):
            assert text in kept, step.id


def test_loops_stay_quiet_when_their_axes_are_last_assigned_elsewhere(log):
    diff = cli("diff", log(SOFTMAX), "--at", "IndexLowering").out.split("\n")
    assert not [line for line in diff if re.match(r"[-+] *FOR ", line)]
    assert any(re.match(r"\+ *T14_l\[0\]", line) for line in diff)
