from tests.analysis.kernel_rules.samples import causes, rows_of


def test_spills_from_sass_are_an_estimate_of_ptxas_stack_frame():
    (row,) = rows_of("wide", "spills")
    assert row["estimated"] and "576 bytes" in row["message"]
    assert not rows_of("shift_wide_amd", "spills")[0]["estimated"]


def test_the_stack_of_a_print_is_no_spill():
    assert rows_of("printing") == []


def test_fp64_is_read_from_the_ops_and_not_from_the_ptx():
    assert causes("all_double", "fp64") == [[]]
    assert causes("sine", "fp64") == []


def test_doing_what_fp64_advises_removes_it():
    assert causes("cast_first", "fp64") == []
