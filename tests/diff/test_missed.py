"""Where a rewrite's sites are, and which places its pass left alone."""

import re

import pytest

from irlens_tui.diff.comparison import compare_texts
from irlens_tui.diff.rewrites.grouping import find_rewrites
from irlens_tui.diff.rewrites.places import with_places
from irlens_tui.diff.rewrites.wording import where
from irlens_tui.report.rewrites import headings, rewrite_records
from tests.analysis.small_models import fx_decoder

NORM = r"shifted_(\d): .*\n.*\n.*\n +norm_\d: (\S+ \S+) = .*, (arg\d+_1)\)"
CAST = 'cast: "f32[8, 4]" = torch.ops.aten.clone.default(shifted_2)\nscale_2:'
PEAK = 'peak: "f32[]" = torch.ops.aten.amax.default(shifted_2)\nscale_2:'


def fused(edit=(), skipped=("2",), of_a_pass=True):
    """Fuse the norm of each layer but the skipped ones, after an edit of layer 2."""
    old = fx_decoder(layers=5, edits={2: edit}).text

    def fuse(norm):
        number, tensor, weight = norm.groups()
        if number in skipped:
            return norm[0]
        call = f"torch.ops.demo.norm.default(x_{number}, {weight})"
        return f"# File: m.py:11 in forward\n        norm_{number}: {tensor} = {call}"

    new = old._replace(content=re.sub(NORM, fuse, old.content))
    return with_places(find_rewrites(compare_texts(lambda: old, lambda: new).diff), of_a_pass)


def missed(rewrites):
    records = rewrite_records(rewrites, "old", "new")
    return [(place["module"], place["reason"]) for record in records for place in record["missed"]]


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (
            ("default(shifted_2)", "default(cast)", "scale_2:", CAST),
            "`clone` stands between `add` and `rsqrt`",
        ),
        (("scale_2:", PEAK), "`add` has another user, `amax`"),
        (("1e-06", "1e-05"), "`add` has 1e-05, not 1e-06"),
        (('scale_2: "f32', 'scale_2: "f16'), "`rsqrt` gives f16, not f32"),
        (("scale_2, arg8_1", "arg8_1, scale_2"), "`mul` has its operands in the other order"),
    ],
)
def test_a_missed_place_says_what_differs_there(edit, reason):
    assert missed(fused(edit)) == [("layers.2", reason)]


def test_the_heading_names_the_layers_and_what_was_missed():
    heading, caption = headings(fused(("scale_2:", PEAK)))
    assert heading.startswith("×4 in layers 0-1, 3-4  add + rsqrt + mul → demo.norm")
    assert re.fullmatch(r" +missed in layers\.2, line \d+: `add` has another user, `amax`", caption)


def test_each_site_has_its_module():
    (record,) = rewrite_records(fused(skipped=()), "old", "new")
    assert [site["module"] for site in record["sites"]] == [f"layers.{n}" for n in range(5)]
    assert record["missed"] == []


def test_a_difference_that_some_site_also_has_is_no_reason():
    rewrites = fused(("1e-06", "1e-05"), skipped=("3",))
    assert missed(rewrites) == []


def test_nothing_is_missed_between_two_runs():
    assert missed(fused(("scale_2:", PEAK), of_a_pass=False)) == []


def test_sites_outside_the_layers_are_not_passed_over():
    assert where([("layers", "0", "mlp"), ("layers", "1"), ("norm",)]) == "in layers 0-1 and norm"
    assert where([("layers", "0"), ("layers", "1"), ()]) == "in layers 0-1 and elsewhere"
    assert where([(), ()]) == ""
