"""`diff --rewrites`, and the pages and comparisons that lead with the rewrites."""

import pytest

from tests.diff.test_rewrites import DOT, TRANSPOSED, model
from tests.helpers import DEMO, cli

HEADING = "×4  transpose + dot → dot"


@pytest.fixture
def pair(tmp_path):
    paths = tmp_path / "old.hlo", tmp_path / "new.hlo"
    for path, layer in zip(paths, (TRANSPOSED, DOT), strict=True):
        path.write_text(model(layer))
    return paths


def test_json_has_one_object_for_each_rewrite(pair):
    result = cli("diff", *pair, "--rewrites", "--json")
    sites = [
        {"removed_lines": [7 + 3 * n, 8 + 3 * n], "added_lines": [7 + 2 * n], "module": None}
        for n in range(4)
    ]
    ops = {"removed_ops": ["transpose", "dot"], "added_ops": ["dot"]}
    expected = {"old": str(pair[0]), "new": str(pair[1]), "count": 4, **ops, "varies": [], "sites": sites}
    assert (result.code, result.records) == (1, [expected | {"missed": []}])


def test_no_change_has_no_rewrite(pair):
    result = cli("diff", pair[0], pair[0], "--rewrites", "--json")
    assert (result.code, result.out) == (0, "")


def test_the_text_shows_one_site(pair):
    lines = cli("diff", *pair, "--rewrites").out.splitlines()
    assert "1 rewrite at 4 sites, +4 -8" in lines[0]
    assert (lines[4], lines[8:]) == (f"@@ {HEADING}", ["# and 3 more sites"])
    assert cli("diff", *pair, "--rewrites", "--stat").out.splitlines()[1:] == [f"    {HEADING}"]


def test_sites_hold_the_lines_of_each_steps_diff():
    sites = {}
    for rewrite in cli("diff", DEMO / "xla", "--rewrites", "--json").records:
        sites.setdefault(rewrite["new"], []).extend(rewrite["sites"])
    for step in cli("diff", DEMO / "xla", "--json").records:
        for side in ("removed_lines", "added_lines"):
            assert sorted(line for site in sites.get(step["new"], ()) for line in site[side]) == (
                step[side] or []
            )


def test_two_runs_lead_with_their_rewrites(pair):
    assert cli("diff", *pair).out.splitlines()[1] == f"#   {HEADING}"
    assert HEADING not in cli("diff", *pair, "--raw").out
    assert "transpose + dot → dot, at 4 sites" in cli("diff", *pair, "--summary").out


def test_a_page_folds_the_full_diff_behind_the_rewrites(pair, tmp_path):
    cli("diff", *pair, "--html", tmp_path / "page.html")
    before, after = (tmp_path / "page.html").read_text().split("<details>")
    assert (HEADING in before, before.count("transpose("), after.count("transpose(")) == (True, 1, 4)


def test_a_list_of_rewrites_only_counts_the_steps_without_a_change():
    lines = cli("diff", DEMO / "xla", "--at", "hlo_normalization", "--rewrites", "--stat").out.splitlines()
    assert lines[0].startswith(
        "module_0000.jit_train_step/hlo_normalization/0031.reshape-decomposer: 1 rewrite"
    )
    assert lines[-1] == "1 step with no real change"


def test_source_code_gets_the_plain_diff_in_place_of_rewrites(tmp_path):
    for name, value in (("old.py", "relu(tmp0)"), ("new.py", "tmp0.tanh()")):
        (tmp_path / name).write_text(f"import triton\ndef f(x):\n    tmp0 = x\n    tmp1 = {value}\n")
    files = (tmp_path / "old.py", tmp_path / "new.py")
    assert cli("diff", *files, "--rewrites").out == cli("diff", *files).out


def test_two_paths_with_at_are_said_to_be_one_run(pair):
    assert "NEW --against OLD" in cli("diff", *pair, "--at", "new.hlo").err
