"""On NVIDIA these are the lines that Triton's own remarks name."""

import pytest

from tests.analysis.kernel_rules.samples import causes, rows_of


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        ("through_helper/9d87", [["m"]]),
        ("through_helper/4132", [["m"]]),
        ("strided", [["not contiguous"]]),
        ("gather", [[]]),
        ("embedding", [["width"], []]),
        ("odd_pointer", [["x"]]),
        ("row_loop", [["pitch"]]),
        ("loop_bound", [["start"]]),
        ("hinted", [["n"]]),
        ("wrapped", [["n"]]),
        ("branchy", [["other"]]),
        ("upto", [[], ["n"]]),
        ("inductor_like", [["xnumel"], ["xnumel"]]),
        ("columns", [["pitch"]]),
        ("doubled", [["m"]]),
        ("row_scale", [[]]),
        ("row_bias", [[]]),
        ("banded", [[]]),
        ("clamped", [["not contiguous"], ["not contiguous"]]),
        ("unrolled", [["pitch"]]),
        ("not_inlined", [["n"]]),
        ("matmul/874c", [["K", "sam"], ["N", "sbk"], ["N", "scm"]]),
    ],
)
def test_only_the_arguments_that_would_cure_it_are_blamed(kernel, expected):
    assert causes(kernel, "narrow-access") == expected


def test_a_stored_value_is_never_the_cause():
    assert causes("shifted/6760", "narrow-access") == [["shift"]]


def test_two_packed_bytes_are_not_one_element():
    assert causes("bytes_ragged/9a4b", "narrow-access") == [["n"]]
    assert causes("bytes_ragged/46ce", "narrow-access") == []


def test_loads_that_amds_backend_merged_are_fine():
    assert causes("shifted/e207", "narrow-access") == []


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        ("off_by_one", "its offset"),
        ("ragged_rows", "loaded from memory"),
        ("upto", "its mask"),
        ("row_scale", "the layout of another tensor"),
    ],
)
def test_the_message_says_why_when_no_argument_is_to_blame(kernel, words):
    assert words in rows_of(kernel)[0]["message"]


def test_a_conversion_that_a_narrow_access_forces_points_to_it():
    (row,) = rows_of("centred", "layout-conversion-in-loop")
    assert "narrow-access" in row["message"]


def test_in_gluon_no_argument_widens_a_layout_of_single_elements():
    assert causes("gcopy", "narrow-access") == [[], []]
    assert "size_per_thread" in rows_of("gcopy")[0]["message"]
