"""Every view about a whole program, on every kind of input, alone and against another run."""

import pytest

from irlens_tui.views import collectives, compile_time, compiles, memory, ranks
from irlens_tui.views.registry import tab_named
from irlens_tui.views.targets import GoTo, Listing, Lookup
from irlens_tui.views.view import Request
from irlens_tui.workspace.run import Run
from irlens_tui.workspace.two_runs import Side, TwoRuns
from tests.helpers import DATA, opened, unpack

VIEWS = [memory.VIEW, collectives.VIEW, ranks.VIEW, compiles.VIEW, compile_time.VIEW]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    sharded = unpack(DATA / "xla" / "sharded_widths.tar.xz", folder / "xla")
    return {
        "narrow": sharded / "sharded128",
        "wide": sharded / "sharded256",
        "modules": unpack(DATA / "xla" / "loop_jax0.4.30.tar.xz", folder / "loop"),
        "job": unpack(DATA / "torch" / "ranks_part.tar.xz", folder / "job"),
        "printed job": DATA / "torch" / "logs_ranks_part.log.gz",
        "breaks": DATA / "torch" / "breaks.log.gz",
    }


def workspace_of(inputs, names):
    if len(names) == 1:
        return opened(inputs[names[0]])
    return TwoRuns(*(Side(Run([str(inputs[name])])) for name in names)).read()


def follow(workspace, sections):
    for section in sections:
        target = section.target
        while isinstance(target, Lookup):
            target = target.find()
        if isinstance(target, GoTo):
            assert workspace.tree.get(target.entry.node.key) is target.entry
        elif isinstance(target, Listing):
            follow(workspace, target.sections())
        follow(workspace, section.children)


@pytest.mark.parametrize(
    "names",
    ["narrow", "modules", "job", "breaks", "narrow,wide", "modules,wide", "printed job,job", "breaks,wide"],
)
def test_each_page_says_something_and_its_rows_lead_into_the_tree(inputs, names):
    workspace = workspace_of(inputs, names.split(","))
    for view in VIEWS:
        page = list(view.sections(workspace, Request()))
        assert page
        follow(workspace, page)


@pytest.mark.parametrize(
    ("names", "tab", "line"),
    [
        ("narrow", "memory", "peak 45 KiB of 45.1 KiB reserved"),
        ("narrow", "collectives", "3 all-reduce, 18 KiB"),
        ("job", "ranks", "The ranks differ, and form 2 groups: ranks 0, 2 | rank 1"),
        ("breaks", "compiles", "15 compiles, 3 recompiles, 3 graph breaks, 2 failures"),
        ("job", "time", " s summed over 3 ranks, most in "),
    ],
)
def test_headlines(inputs, names, tab, line):
    workspace = workspace_of(inputs, names.split(","))
    assert workspace.has_rows(tab_named(tab).has_rows)
    first = next(iter(tab_named(tab).view.headline(workspace, workspace.tree.root)))
    assert line in "".join(text for text, _ in first.parts)
