"""A TORCH_COMPILE_DEBUG folder: a folder for each graph that Inductor lowered, a file for each stage."""

import os
import re
from collections.abc import Hashable, Iterator, Mapping
from functools import partial

from irlens_tui.model.node import Item, Node, StepInput
from irlens_tui.model.program import FinalGraphs
from irlens_tui.model.text import LazyText
from irlens_tui.readers.file_text import file_text
from irlens_tui.readers.json_text import loads
from irlens_tui.readers.torch import names
from irlens_tui.readers.torch.files import artifact_node, file_key, graph_text, kernel_items
from irlens_tui.readers.torch.links import linked
from irlens_tui.storage.source import Source

_FINAL_GRAPH = "fx_graph_transformed.py"
_CODE = "output_code.py"
_STEPS = {
    "fx_graph_readable.py": None,
    _FINAL_GRAPH: "fx_graph_readable.py",
    "ir_pre_fusion.txt": None,
    "ir_post_fusion.txt": "ir_pre_fusion.txt",
    _CODE: _FINAL_GRAPH,
}
"""In pipeline order, each with its base."""
_NAMES_IN_TRACE = {_FINAL_GRAPH: "inductor_post_grad_graph", _CODE: names.OUTPUT_CODE}
_ONLY_INDUCTOR = "a debug folder and a trace share only Inductor's final graphs, code and kernels"
_NO_BASE = "{} is missing, so there is nothing to compare with."
_RUN = re.compile(r"run_[\d_]+-pid_(\d+)")
_COUNTERS = re.compile(r"_\d+\.(\d{1,9})$")


def batches(folder: str, files: Mapping[str, Source]) -> Iterator[list[Item]]:
    files = {name: file for name, file in files.items() if name in _STEPS or file.raw.size()}
    if not files:
        return  # torch leaves empty logs beside the graphs.
    *above, name = os.path.abspath(folder).split(os.sep)
    items: list[Item] = []
    parent: Hashable | None = None
    if run := next(filter(None, map(_RUN.fullmatch, above[-2:])), None):
        parent = ("torch debug run", run[0])
        label = f"debug run {run[1]}"
        items.append(
            Node(parent, None, run[0], label=label, identity=("torch debug run",), unplaced=_ONLY_INDUCTOR)
        )
    key = ("torch debug folder", folder)
    counters = _COUNTERS.search(name)
    items.append(
        Node(
            key,
            parent,
            name,
            order=int(counters[1]) if counters else 0,
            identity=(_COUNTERS.sub("", name),),
            unplaced=_ONLY_INDUCTOR,
            details=lambda: {"folder": folder},
        )
    )
    items += _steps(key, files)
    if _FINAL_GRAPH in files:
        items.append(FinalGraphs(key, lambda: [file_key(files[_FINAL_GRAPH])]))
    if _CODE in files:
        items += kernel_items(files[_CODE], key, partial(_json, files.get(f"{names.KERNEL_STACKS}.json")))
    if others := [file for name, file in files.items() if name not in _STEPS]:
        items.append(Node((key, "artifacts"), key, "artifacts", order=2))
        items += (artifact_node(file, (key, "artifacts"), file.name) for file in others)
    yield items


def _steps(parent: Hashable, files: Mapping[str, Source]) -> Iterator[Node]:
    for order, (name, base) in enumerate(_STEPS.items(), -len(_STEPS)):
        if name in files:
            yield Node(
                file_key(files[name]),
                parent,
                name.partition(".")[0],
                "step",
                order=order,
                note=_NO_BASE.format(base) if base and base not in files else "",
                text=_text(name, files),
                stands_for=_NAMES_IN_TRACE.get(name, ""),
                input=StepInput(file_key(files[base]) if base and base in files else None),
            )


def _text(name: str, files: Mapping[str, Source]) -> LazyText:
    if name.endswith(".txt"):
        return partial(file_text, files[name], "text")
    if name != _CODE:
        return partial(graph_text, files[name])
    code = partial(file_text, files[name], "python")
    if _FINAL_GRAPH not in files:
        return code
    mappings = files.get(f"{names.NODE_MAPPINGS}.json")
    return partial(linked, code, partial(graph_text, files[_FINAL_GRAPH]), partial(_json, mappings))


def _json(source: Source | None) -> object:
    try:
        return loads(source.read_all()) if source else None
    except ValueError:
        return None  # The comments in the code are used instead.
