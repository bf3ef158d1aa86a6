"""Real texts of each rename-aware dialect, and ways to rename and edit them that share no code with it."""

import re
from functools import cache

from irlens_tui.diff.comparison import compare_texts
from irlens_tui.model.text import Text
from tests.helpers import DATA, DEMO, opened, read_bytes, text_at

NAMES = [
    *("fused.hlo", "ppermute.hlo", "loop_jax0.4.30.hlo", "loop_jax0.12.1.hlo", "stablehlo.mlir", "llama.fx"),
    *("aot_forward.fx", "ttir", "ttgir", "llir", "ptx"),
]
_FILE_DIALECTS = {"hlo": "hlo", "mlir": "mlir", "fx": "fx"}
_DEFINITIONS = {
    "hlo": r"^\s*(?:ROOT |ENTRY )?%?([\w.\-]+)(?: = | \(.*\{$| \{$)",
    "mlir": r"%([\w\-]+)|^#(blocked\d*|mma|shared\d*|linear) = ",
    "fx": r"^\s+(\w+)(?:: \"| = )|, (arg\d+_1)",
    "llvm": r"%([\w.]+)",
    "ptx": r"%((?:r|rd|p|f|rs)\d+)\b|^\$(L__BB\w+):",
}
_MENTIONS = {
    "hlo": r'"(?:[^"\\]|\\.)*"|(?<![\w.\-])([A-Za-z_][\w.\-]*)(?![\w.\-(\[=])',
    "mlir": r'"[^"]*"|(?<=%)([\w\-]+)|(?<=#)([a-z]\w*)(?![\w.])',
    "fx": r'"[^"]*"|#.*|(?<![\w.])(\w+)\b(?!\()',
    "llvm": r'"[^"]*"|(?<=%)([\w.]+)|^([\w.]+)(?=:)',
    "ptx": r"(?<=[%$])(\w+)",
}


@cache
def sample(name):
    if "." in name:
        return Text(read_bytes(DATA / "ir" / f"{name}.gz").decode(), _FILE_DIALECTS[name.rpartition(".")[2]])
    return text_at(opened(DEMO / "triton/attention_sm80.ndjson.gz"), f"da886503/{name}")


def compare(old, new, dialect, raw=False):
    return compare_texts(lambda: Text(old, dialect), lambda: Text(new, dialect), raw)


def renamed(text, random):
    """Make the values trade names among themselves, so that a name now means something else."""
    found = re.finditer(_DEFINITIONS[text.dialect], text.content, re.MULTILINE)
    kinds = {}
    for match in found:
        name = match[match.lastindex]
        kind = (
            name.rstrip("0123456789")
            if text.dialect == "ptx"
            else match.lastindex
            if text.dialect == "mlir"
            else 0
        )
        kinds.setdefault(kind, {})[name] = None
    table = {}
    for names in map(list, kinds.values()):
        table |= zip(names, random.sample(names, len(names)), strict=True)

    def rename(match):
        return table.get(match[0], match[0]) if match.lastindex else match[0]

    return re.sub(_MENTIONS[text.dialect], rename, text.content, flags=re.MULTILINE)


_TWO_OPERANDS = {
    "hlo": r"(?<=[a-z]\()([%\w.\-#]+), ([%\w.\-#]+)(?=\))",
    "mlir": r"= (?:arith|stablehlo)\.\w+ (%[\w#]+), (%[\w#]+) :",
    "fx": r"aten\.\w+\.\w+\(([a-z_]\w*), ([a-z_]\w*)\)",
    "llvm": r"= f?(?:add|sub|mul|and|xor) [\w ]+ (%[\w.]+), (%[\w.]+),",
    "ptx": r"^\s+(?:add|sub|mul|max)\.\w+\s+%\w+, (%r\d+), (%r\d+);",
}
_LITERALS = {
    "constant": {
        "hlo": r"constant\((\d+)",
        "mlir": r"constant (?:dense<)?(\d+)",
        "fx": r"= torch[^;#]*, (\d+)\)",
        "llvm": r"= \w+ i32 %\w+, (\d+)",
        "ptx": r"%r\d+, (\d+);",
    },
    "type": {
        "hlo": r" = f(32)\[",
        "mlir": r" = .* : tensor<(\d+)x",
        "fx": r': "\w+\[(\d+)',
        "llvm": r"= \w+ i(32) ",
        "ptx": r"^\s+[a-z]+\.[bsf](32)",
    },
    "attribute": {
        "hlo": r"dimensions=\{(\d+)",
        "mlir": r"(?:axis = |dims = \[)(\d+)",
        "fx": r"\(\w+, \[-?(\d+)",
        "llvm": r", align (\d+), !dbg",
        "ptx": r"\.reqntid (\d+)",
    },
}
EDITS = ["swap", "rewire", *_LITERALS]


def edited(content, dialect, kind, random):
    """Return the text with one line edited and that line's number, or None if the sample has no such line."""
    lines = content.split("\n")
    pattern = _LITERALS[kind][dialect] if kind in _LITERALS else _TWO_OPERANDS[dialect]
    matches = [(at, match) for at, line in enumerate(lines) if (match := re.search(pattern, line))]
    matches = [(at, match) for at, match in matches if kind in _LITERALS or match[1] != match[2]]
    if not matches:
        return None
    at, match = random.choice(matches)
    if kind in _LITERALS:
        middle = match[1] + "7"
        end = match.end(1)
    else:
        middle = f"{match[2]}, {match[1] if kind == 'swap' else match[2]}"
        end = match.end(2)
    lines[at] = lines[at][: match.start(1)] + middle + lines[at][end:]
    return "\n".join(lines), at + 1
