import pytest

from tests.analysis.kernel_rules.samples import causes, rows_of


@pytest.mark.parametrize(
    ("kernel", "expected"), [("matmul/dd3d", [["num_warps"]]), ("matmul/2302", [["M"]]), ("matmul/bbd0", [])]
)
def test_older_mma_is_a_finding_on_sm90_and_sm100_but_not_on_sm120(kernel, expected):
    assert causes(kernel, "older-mma") == expected


@pytest.mark.parametrize(
    ("kernel", "expected"), [("matmul/0a9b", [["barrier"]]), ("matmul/874c", [["narrow"]]), ("guarded", [[]])]
)
def test_a_loop_that_is_not_pipelined_names_its_cause(kernel, expected):
    assert causes(kernel, "not-pipelined") == expected


def test_one_stage_is_a_choice_and_one_asynchronous_copy_is_a_pipeline():
    assert causes("matmul/4bcc", "not-pipelined") == causes("matmul/a173", "not-pipelined") == []


def test_tcgen05_takes_no_more_than_eight_warps():
    assert causes("many_warps", "older-mma") == [["num_warps"]]


def test_a_print_stops_the_pipeliner():
    assert "prints or asserts" in rows_of("chatty", "not-pipelined")[0]["message"]
