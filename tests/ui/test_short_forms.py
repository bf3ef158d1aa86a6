"""Short types, and folds of layout changes, in the browser."""

from tests.ui.driver import browsing


def write_pair(folder):
    for name, layout in (("old", ""), ("new", ", #mma")):
        loads = "".join(f"    %v{n} = tt.load %p {{n = {n}}} : tensor<8xf16{layout}>\n" for n in range(6))
        aliases = "#mma = #ttg.nvidia_mma<{}>\n"
        (folder / f"{name}.ttgir").write_text(
            f"{aliases}module {{\n  tt.func @k(%p: i32) {{\n{loads}  }}\n}}\n"
        )
    return folder / "new.ttgir", folder / "old.ttgir"


async def test_layout_changes_are_folded_and_a_copy_has_them_in_full(tmp_path):
    new, old = write_pair(tmp_path)
    async with browsing(new, against=old) as ui:
        if "rewrite 1/" in ui.screen:
            await ui.press("p")
        assert "8 f16 #mma" in ui.screen
        assert "5 lines changed only in layout" in ui.screen
        await ui.press("y")
        assert ui.clipboard.count("tensor<8xf16, #mma>") == 6
        await ui.press("z")
        assert ui.screen.count("8 f16 #mma") == 6


async def test_a_search_finds_the_full_text_and_shows_it(tmp_path):
    new, _ = write_pair(tmp_path)
    async with browsing(new) as ui:
        assert "tensor<" not in ui.screen
        await ui.press("/tt.load %p {n = 3", "enter")
        assert ui.screen.count("tensor<8xf16, #mma>") == 1
