"""Remakes the README's pictures from the real app: python -m screenshots.make"""

import asyncio
import io
import re
from pathlib import Path

from rich.console import Console
from rich.segment import Segment, Segments
from rich.terminal_theme import MONOKAI

from tests.helpers import DEMO
from tests.ui.driver import make_app, posed

PICTURES = {
    "screen": ([DEMO / "triton/matmul_fused.ndjson.gz"], None, (140, 36), []),
    "rewrites": ([DEMO / "xla"], "0009.algsimp", (160, 32), []),
    "findings": (
        [DEMO / "triton"],
        "49b85173/ttir",
        (160, 32),
        ["tt", "/tt.load", "enter", "escape", "enter"],
    ),
}


async def take(name, paths, at, size, keys):
    app = make_app(*paths, at=at)
    async with app.run_test(size=size) as pilot:
        await posed(*keys)(pilot)
        console = Console(width=size[0], file=io.StringIO(), record=True, force_terminal=True)
        for strip in app.screen._compositor.render_strips():
            console.print(Segments([*strip, Segment.line()]), end="")
    svg = console.export_svg(
        title="irlens-tui trace.ndjson" if name == "screen" else "irlens-tui", theme=MONOKAI, unique_id=name
    )
    # A picture in a README may load nothing, so it uses the reader's own monospace font.
    Path(__file__).with_name(f"{name}.svg").write_text(
        re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)
    )


if __name__ == "__main__":
    for name, scene in PICTURES.items():
        asyncio.run(take(name, *scene))
