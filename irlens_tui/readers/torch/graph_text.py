"""Quick looks at the text of an FX graph."""

import re

from irlens_tui import dialects

_BARE_FORWARD = re.compile(r"\s*def forward\(self\b")
_BOUNDARY = re.compile(r"^ *(def|class|return)\b", re.MULTILINE)
_SIGNATURE = re.compile(r"def forward\((.*?)\):\n", re.DOTALL)
_OPENING = 1 << 16


def is_graph(content: str) -> bool:
    opening = content[:_OPENING]
    return dialects.by_content(opening) is dialects.named("fx") or _BARE_FORWARD.match(opening) is not None


def lacks_return(content: str) -> bool:
    """Say whether the graph was cut, which shows since every whole graph ends in a return."""
    return _BOUNDARY.findall(content)[-1:] != ["return"]


def input_types(content: str) -> list[str]:
    signature = _SIGNATURE.search(content)
    return re.findall(r'"[^"\n]*"', signature[1]) if signature else []


def up_to_body(content: str) -> str:
    """Cut a graph off after its inputs, so that reading their names does not parse the rest."""
    signature = _SIGNATURE.search(content)
    return content[: signature.end()] if signature else content
