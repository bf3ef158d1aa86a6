"""Each LLVM dump numbers its metadata afresh."""

from irlens_tui.readers.pass_log.llvm_metadata import renumbered
from tests.helpers import DATA, records


def test_other_numbers_in_a_loops_dump_are_no_change():
    rows = records("ls", DATA / "mlir" / "clang16_tbaa_after.log.xz", "--changes")
    idle = [row for row in rows if row["name"].startswith(("CoroElide", "AlignmentFromAssumptions"))]
    assert {row["status"] for row in idle} == {"same"}


def test_a_functions_locations_are_not_looked_up_in_a_modules_table():
    rows = records("blame", DATA / "mlir" / "clang16_dbg_after.log.xz", "--source", "u.c:2")
    assert not [line for row in rows for line in row["gained"] + row["lost"] if "memset" in line]


def test_renumbering_hides_no_change_of_metadata():
    def code(*tags):
        return "".join(f"  store i{8 << n} 0, ptr %0, !tbaa !{tag}\n" for n, tag in enumerate(tags))

    assert renumbered(code(7, 7, 9), code(1, 1, 2), {"1", "2"}) == code(1, 1, 2)
    assert renumbered(code(7, 7, 7), code(1, 1, 2), {"1", "2"}) == code(1, 1, 1)
    assert renumbered(code(7, 7, 2), code(1, 1, 1), {"1", "2"}) == code(1, 1, 0)
