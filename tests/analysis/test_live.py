"""Following a job, driven poll by poll."""

import gzip
import os

import pytest

from irlens_tui.storage.source import ReadOptions
from irlens_tui.workspace.run import Run
from tests.helpers import DATA, opened, read_bytes

TRACE = read_bytes(DATA / "triton/norm_before.ndjson.gz")


def catch_up(workspace):
    workspace.loader.poll()
    workspace.loader.finish()
    return [entry.id for entry in workspace.tree.walk()]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_growing_file_ends_up_as_if_read_at_once(tmp_path, pack):
    data = pack(TRACE)
    path = tmp_path / "trace"
    path.touch()
    workspace = Run([str(path)], ReadOptions(follow=True))
    seen = []
    for at in range(0, len(data), len(data) // 7):
        with path.open("ab") as file:
            file.write(data[at : at + len(data) // 7])
        ids = catch_up(workspace)
        assert ids[: len(seen)] == seen
        seen = ids
    whole = opened(path)
    assert seen == [entry.id for entry in whole.tree.walk()]
    assert (workspace.facts.problems, workspace.facts.launch_counts) == ([], whole.facts.launch_counts)


def test_new_files_in_a_folder_are_picked_up(tmp_path):
    workspace = Run([str(tmp_path)], ReadOptions(follow=True))
    assert catch_up(workspace) == []
    (tmp_path / "later").write_bytes(TRACE)
    assert "copy_kernel" in catch_up(workspace)


@pytest.mark.parametrize(
    "mishap,said", [(lambda path: path.write_bytes(TRACE[:99]), "was rewritten"), (os.remove, "No such file")]
)
def test_a_file_that_shrinks_or_vanishes_gives_a_message(tmp_path, mishap, said):
    (tmp_path / "t").write_bytes(TRACE)
    workspace = Run([str(tmp_path / "t")], ReadOptions(follow=True))
    ids = catch_up(workspace)
    mishap(tmp_path / "t")
    assert catch_up(workspace) == ids
    assert said in workspace.facts.problems[0].message


def test_of_many_ranks_only_the_first_is_read_until_another_is_opened(tmp_path):
    for rank in range(20):
        (tmp_path / f"dedicated_log_triton_trace_u_rank_{rank}_pid_{rank}_host_h_.ndjson").write_bytes(TRACE)
    workspace = Run([str(tmp_path)])
    workspace.loader.discover()
    while workspace.loader.busy:
        workspace.loader.step()
    ranks = workspace.tree.root.children
    assert [bool(rank.children) for rank in ranks] == [True] + [False] * 19
    assert len(workspace.tree.children(ranks[12])) == 3
    assert workspace.loader.unread_roots == 18
