"""An FX graph that torch drew for Graphviz, written again as FX text."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from irlens_tui.model.text import Text

_NODE = re.compile(r'^"?\w+"? \[label="\{name=%(\w+)\|((?:[^"\\]|\\.)*)\}"', re.MULTILINE)
"""`mm [label="{name=%mm|op_code=call_function\\n|target=torch.ops.aten.mm.default\\n|...}", ...];`"""
_EDGE = re.compile(r'^"?(\w+)"? -> "?(\w+)"?;', re.MULTILINE)
"""`mm -> relu;`"""
_FIELD = re.compile(r"\|(op_code|target|args|kwargs|num_users|dtype|shape|requires_grad|stride|q\w+)=")
_ESCAPE = re.compile(r"\\(.)")
_DTYPES = {"bool": "b8", "bfloat": "bf", "float": "f", "complex": "c", "uint": "u", "int": "i"}
"""As FX abbreviates them: `torch.float32` is `f32`."""

Fields = Mapping[str, Sequence[str]]
"""A node with several results has a dtype, shape and stride for each."""


def fx_text(dot: str) -> Text:
    """Write a drawn graph as FX code.

    The drawing has no order for a node's inputs, so they are written as a set: `sub({a, b}, 2)`.
    """
    inputs: defaultdict[str, list[str]] = defaultdict(list)
    for used, user in _EDGE.findall(dot):
        inputs[user].append(used)
    parameters = []
    body = []
    nodes = {name: _fields(label) for name, label in _NODE.findall(dot)}
    ops = {name: _op(fields) for name, fields in nodes.items()}
    for name, fields in nodes.items():
        # Sorted by op, so that a node that only moved does not seem to swap its user's inputs.
        used = "{" + ", ".join(sorted(inputs[name], key=lambda node: ops.get(node, ""))) + "}"
        if ops[name] == "placeholder":
            parameters.append(f"        {name}{_annotation(fields)},")
        elif ops[name] == "output":
            body.append(f"        return {used}")
        else:
            arguments = [used] if inputs[name] else []
            arguments += [listed[1:-1].strip(", ") for listed in (*fields["args"], *fields["kwargs"])]
            body.append(f"        {name}{_annotation(fields)} = {ops[name]}({', '.join(arguments)})")
    lines = [
        "class GraphModule(torch.nn.Module):",
        "    def forward(",
        "        self,",
        *parameters,
        "    ):",
    ]
    return Text("\n".join([*lines, *body, ""]), "fx", incomplete=not dot.rstrip().endswith("}"))


def _fields(label: str) -> Fields:
    before, *parts = _FIELD.split(f"|{label}")
    fields: defaultdict[str, list[str]] = defaultdict(list)
    for name, value in zip(parts[::2], parts[1::2], strict=True):
        fields[name].append(
            _ESCAPE.sub(lambda escape: " " if escape[1] in "nl" else escape[1], value).strip()
        )
    fields.setdefault("op_code", [before])
    return fields


def _op(fields: Fields) -> str:
    kind = fields["op_code"][0]
    return fields["target"][0] if kind.startswith("call_") and fields["target"] else kind


def _annotation(fields: Fields) -> str:
    """Write a node's types as an annotation, such as `: "f32[4, 8][8, 1]"`."""
    types = [
        f"{_dtype(dtype)}[{shape.strip('(,)')}][{stride.strip('(,)')}]"
        for dtype, shape, stride in zip(fields["dtype"], fields["shape"], fields["stride"], strict=False)
    ]
    return f': "{", ".join(types)}"' if types else ""


def _dtype(name: str) -> str:
    name = name.removeprefix("torch.")
    long = next((long for long in _DTYPES if name.startswith(long)), None)
    return _DTYPES[long] + name.removeprefix(long) if long else name
