import pytest

from tests.helpers import CORPUS, cli, needs_corpus, unpack


@pytest.fixture
def recorded(tmp_path):
    """Return the trace and the debug folder that one training process wrote."""
    folder = unpack(CORPUS / "torch" / "made" / "torch_compile_debug.tar.xz", tmp_path)
    return next(folder.rglob("dedicated_log*.log")), next(folder.rglob("run_*"))


@needs_corpus
def test_a_trace_equals_the_debug_folder_of_the_same_process(recorded):
    for old, new in (recorded, recorded[::-1]):
        rows = cli("diff", old, new, "--json").records
        paired = [row for row in rows if row["old"] and row["new"]]
        assert {row["status"] for row in paired} <= {"same", "cosmetic"}
        assert sum(row["new"].endswith("output_code") for row in paired) == 2
        assert {row["status"] for row in rows if row not in paired} == {"unknown"}


@needs_corpus
def test_an_edit_in_the_debug_folder_shows(recorded):
    trace, folder = recorded
    graph = next(folder.rglob("*forward*/fx_graph_transformed.py"))
    graph.write_text(graph.read_text().replace("aten.permute", "aten.flip"))
    changed = [
        row["old"] for row in cli("diff", trace, folder, "--json").records if row["status"] == "changed"
    ]
    assert changed == ["0_0/forward/inductor_post_grad_graph"]
