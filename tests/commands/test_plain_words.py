"""An answer does not lead with good news that it did not check."""

from irlens_tui.analysis.change_counts import ChangeCounts
from irlens_tui.views.overview.passes import passes
from tests.helpers import DEMO, cli, opened


def test_an_empty_table_of_findings_says_first_that_nothing_was_checked():
    assert cli("stats", DEMO / "xla", "--table", "findings").out.startswith("Nothing was checked")


def test_stages_in_other_languages_are_not_counted_as_unchanged():
    workspace = opened(DEMO / "triton/matmul_fused.ndjson.gz")
    variant = workspace.tree.children(workspace.tree.root.children[0])[0]
    *_, page = passes(workspace, ChangeCounts(workspace), variant)
    said = " ".join(text for section in page for text, _ in section.parts)
    assert "1 of 1 compared step changed something; 3 lowered to another language" in said
