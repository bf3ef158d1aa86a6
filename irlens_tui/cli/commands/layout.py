"""A picture of one tensor's layout, from its text."""

import re
import shutil
import textwrap

import click

from irlens_tui.analysis.gpu.layouts import bases_of, thread_block
from irlens_tui.cli.options import json_option
from irlens_tui.diff.document import Document
from irlens_tui.model.problem import TraceError
from irlens_tui.model.text import Text
from irlens_tui.report.output import Output
from irlens_tui.report.page import Section
from irlens_tui.terminal.safe_text import safe
from irlens_tui.views.layout_picture import layout_sections

_SAMPLE = (
    "tensor<16x16xf16, #ttg.blocked<"
    "{sizePerThread = [1, 4], threadsPerWarp = [8, 4], warpsPerCTA = [2, 1], order = [1, 0]}>>"
)
_WARP_COLOURS = {
    f"warp {warp}": colour
    for warp, colour in enumerate(
        ("cyan", "yellow", "magenta", "green", "bright_blue", "red", "bright_cyan", "bright_magenta")
    )
}


@click.command("layout")
@click.argument("text", metavar="TENSOR", required=False)
@click.option("--demo", is_flag=True, help="Draw a sample.")
@json_option
def command(text: str | None, demo: bool, as_json: bool) -> int:
    """Draw which warp, lane and register hold each element of a ttgir tensor.

    TENSOR is its type, as in 'tensor<64x64xf16, #ttg.blocked<{...}>>'. Write nested layouts inline, or define
    their aliases on lines before it. Two types, as on the line of a convert_layout, are drawn side by side.
    """
    if text is None and not demo:
        raise click.UsageError("give a tensor's type, or try --demo")
    # Each alias keeps its own line. The rest becomes one op, however it was wrapped.
    lines = [line.strip() for line in (text or _SAMPLE).split("\n")]
    aliases = [line for line in lines if re.match(r"#\w+ = ", line)]
    types = " ".join(line for line in lines if line not in aliases)
    graph = Document(Text("\n".join([*aliases, f"given.types {types}"]), "mlir")).graph
    tensors = [stated for stated in graph.ops[-1].types if stated.container == "tensor" and stated.shape]
    if len(tensors) not in (1, 2):
        raise TraceError("give one tensor type, or two, such as 'tensor<64x64xf16, #ttg.blocked<{...}>>'")
    out = Output()
    if as_json:
        for tensor in tensors:
            bases = bases_of(tensor, graph)
            block = thread_block(bases, len(tensor.shape))
            out.json({"shape": tensor.shape, "bases": bases._asdict(), "thread_block": block})
    else:
        width = shutil.get_terminal_size().columns
        for section in layout_sections(tensors, graph, width):
            _print(out, section, width)
    out.flush()
    return 0


def _print(out: Output, section: Section, width: int) -> None:
    plain = "".join(text for text, _ in section.parts).rstrip()
    if section.wraps:
        out.lines(textwrap.wrap(plain, width))
    elif out.colour:
        out.styled("".join(click.style(safe(text), _WARP_COLOURS.get(role)) for text, role in section.parts))
    else:
        out.line(plain)
