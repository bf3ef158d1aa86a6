from irlens_tui.diff.document import Document
from irlens_tui.model.text import Text
from irlens_tui.readers.triton.stages import stage_nodes

PTX = """.loc 1 16 9
// begin inline asm
.loc 1 17 9
ld.global.b32 %r1, [%rd1];
// end inline asm
add.s32 %r2, %r1, 1;
.loc 1 20 1
ret;
.file 1 "k.py"
"""
SASS = """//## File "k.py", line 17
//## File ".nv_debug_ptx_txt", line 4
/*0000*/ LDG.E R1, [R2.64] ;
//## File "k.py", line 20
//## File ".nv_debug_ptx_txt", line 8
/*0010*/ EXIT ;
"""


def source_lines(text, *lines):
    return [Document(text).locations[line][-1].line for line in lines]


def test_the_location_before_inline_assembly_holds_inside_and_after_it():
    assert source_lines(Text(PTX, "ptx"), 3, 5, 7) == [16, 16, 20]


def test_sass_takes_its_locations_from_its_ptx():
    _, sass = stage_nodes("k", {"ptx": lambda: Text(PTX, "ptx"), "sass": lambda: Text(SASS, "sass")})
    assert source_lines(sass.text(), 2, 5) == [16, 20]
