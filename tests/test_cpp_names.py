"""Mangled C++ names are shown as their authors wrote them."""

from irlens_tui.analysis.kernels import short_name
from irlens_tui.model.cpp_names import demangled
from tests.helpers import cli, records

LOG = "".join(
    f"*** IR Dump After {name} on _ZN2at4fillEf ***\n"
    "define void @_ZN2at4fillEf(float %x) {\n  ret void\n}\n"
    for name in ("SROAPass", "GVNPass")
)


def test_only_real_names_are_demangled():
    assert demangled("SROA @_ZN1n1fIiEET_S1_") == "SROA @int n::f<int>(int)"
    assert demangled("_Zero_kernel my_Z3fooi") == "_Zero_kernel my_Z3fooi"


def test_a_kernels_short_name_is_demangled():
    assert short_name("_ZN4vllm15rms_norm_kernelIfEEvPT_.kd") == "rms_norm_kernel<…>"


def test_a_name_that_doubles_with_each_reference_is_not_written_out():
    doubling = "".join(f"S0_IS{digit}_S{digit}_E" for digit in "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    assert demangled(f"_ZN1n1fI1pIiiE{doubling}EEvv") == "n::f<…>(…)"


def test_the_tree_is_demangled_and_json_is_not(tmp_path):
    (tmp_path / "opt.log").write_text(LOG)
    assert "_ZN2at4fillEf  at::fill(float)" in cli("ls", tmp_path / "opt.log").out
    assert not any("at::fill" in str(row) for row in records("ls", tmp_path / "opt.log"))
