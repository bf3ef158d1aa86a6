"""Triton's cache and dump folders: a folder for each kernel, a file for each stage."""

import base64
import os
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from irlens_tui.dialects import named
from irlens_tui.model.node import VARIANT, Item, Node, StepInput
from irlens_tui.model.problem import TraceError
from irlens_tui.model.records import Kernel
from irlens_tui.model.text import LazyText
from irlens_tui.readers.base import OneShotScan, Reader, Scan, decode
from irlens_tui.readers.file_text import file_text
from irlens_tui.readers.json_text import integer, loads, mapping, pretty, string
from irlens_tui.readers.triton import cached_tunings
from irlens_tui.readers.triton.compilation import kernel_facts, option_traits, with_asked_warps
from irlens_tui.readers.triton.registers import from_amdgcn, from_cubin, from_sass
from irlens_tui.readers.triton.stages import METADATA, STAGE_DIALECTS, stage_nodes
from irlens_tui.storage.source import Source

_SUFFIXES = (*STAGE_DIALECTS, "json", "cubin", "hsaco")
_KEY = re.compile(r"[A-Z2-7]{52}")
_OPENING = 1 << 16
_WARP_GROUP = 4
"""A kernel with specialised warps has more than these."""
_OTHER_TARGET = "This folder was written for two targets, and the earlier stages are the other one's."


class TritonFolderReader(Reader):
    producer = "Triton"

    def __init__(self) -> None:
        self._kernels: defaultdict[tuple[str, str], dict[str, Source]] = defaultdict(dict)
        self._variants: defaultdict[tuple[str, str], dict[Hashable, Mapping[str, Any]]] = defaultdict(dict)
        """The metadata of the variants read so far, by cache folder and kernel name."""

    def claims_name(self, source: Source) -> bool:
        if source.name.endswith(cached_tunings.SUFFIX):
            return True
        stem, _, suffix = source.name.removeprefix("__grp__").rpartition(".")
        if suffix not in _SUFFIXES or source.explicit:
            return False
        if _KEY.fullmatch(os.path.basename(source.folder)):
            return True
        beside = (
            os.path.join(source.folder, f"{stem}.{stage}") for stage in ("ttir", "glir", "ttgir", "llir")
        )
        return sum(map(source.raw.exists, beside)) > 1

    def scans(self, sources: Sequence[Source]) -> Iterable[Scan]:
        touched: dict[tuple[str, str], None] = {}
        for source in sources:
            if source.name.endswith(cached_tunings.SUFFIX):
                name = source.name.removesuffix(cached_tunings.SUFFIX)
                variants = self._variants[os.path.dirname(source.folder), name]
                yield OneShotScan(partial(cached_tunings.read_cached_tuning, source, variants))
                continue
            stem, _, suffix = source.name.rpartition(".")
            self._kernels[source.folder, stem][suffix] = source
            touched[source.folder, stem] = None
        for folder, stem in touched:
            files = dict(self._kernels[folder, stem])
            if files.keys() & STAGE_DIALECTS.keys():
                variants = self._variants[os.path.dirname(folder), stem]
                yield OneShotScan(partial(_batches, folder, stem, files, variants))


def _batches(
    folder: str, name: str, files: Mapping[str, Source], variants: dict[Hashable, Mapping[str, Any]]
) -> Iterator[list[Item]]:
    items: list[Item] = []
    metadata: Mapping[str, Any] = {}
    if "json" in files:
        try:
            metadata = mapping(loads(files["json"].read_all()))
        except ValueError:
            items.append(files["json"].problem("the kernel's metadata is not valid JSON"))
    digest = string(metadata.get("hash")) or None
    slug = (digest or _hash_in_name(folder) or "kernel")[:8]
    group = ("triton", None, name)
    key = ("triton folder", folder, name)
    variants[key] = metadata
    if "ttgir" in files and (integer(metadata.get("num_warps")) or 0) > _WARP_GROUP:
        variants[key] = with_asked_warps(metadata, files["ttgir"].peek(_OPENING))
    traits = dict(option_traits(variants[key]))
    # Triton caches each stage as it gets there, and the metadata last. A dump folder has no `source`.
    is_unfinished = "source" in files and not files.keys() & {"json", "cubin", "hsaco"}
    kernel = Node(
        key,
        group,
        name,
        "kernel",
        slug=slug,
        label=slug,
        marks=("failed",) if is_unfinished else (),
        note=_unfinished_note(files) if is_unfinished else "",
        family=VARIANT,
        traits=lambda: traits,
        identity=(digest or key, (name, tuple(traits.items()))),
        details=lambda: {"name": name, **metadata, "folder": folder},
        children=partial(_stages, key, files, metadata),
        replay=partial(_replay, key, name, files, metadata) if "ttir" in files and metadata else None,
    )
    yield [*items, Node(group, None, name, what="Triton kernel"), kernel]
    record = Kernel(key, name, digest, has_stages=True, **kernel_facts(metadata))
    if record.arch is None and "ttgir" in files:  # A dump folder has no metadata.
        record = record._replace(arch=named("mlir").gpu_target(decode(files["ttgir"].peek(_OPENING))))
    yield list(_with_registers(record, files))


def _unfinished_note(files: Mapping[str, Source]) -> str:
    last = [stage for stage in STAGE_DIALECTS if stage in files][-1]
    return f"This compile stopped after {last}: it failed, was killed, or is still running."


def _hash_in_name(folder: str) -> str:
    """Decode a kernel's hash from the name of its folder, which Triton writes in base 32."""
    name = os.path.basename(os.path.abspath(folder))
    return base64.b32decode(name + "====").hex() if _KEY.fullmatch(name) else ""


def _content(files: Mapping[str, Source], stage: str) -> str:
    return file_text(files[stage]).content if stage in files else ""


def _with_registers(kernel: Kernel, files: Mapping[str, Source]) -> Iterator[Item]:
    text = partial(_content, files)
    figures: dict[str, Any] = {}
    is_amd = _is_for_amd(files)
    if is_amd:
        figures = from_amdgcn(text("amdgcn").encode(errors="replace"))
    elif "cubin" in files:
        try:
            figures = from_cubin(files["cubin"].read_all(), kernel.name, text("ptx"))
        except TraceError as error:
            yield files["cubin"].problem(str(error), damage=False)
    if not figures and "sass" in files and not is_amd:
        figures = from_sass(text("sass"), text("ptx"))
    yield kernel._replace(**figures)


def _is_for_amd(files: Mapping[str, Source]) -> bool:
    """Say whether the kernel was compiled for AMD.

    A dump folder can be written for two targets. Its LLVM IR is that of the last.
    """
    if "amdgcn" in files and "ptx" in files:
        return "amdgpu" in _content(files, "llir")
    return "amdgcn" in files


def _replay(
    key: Hashable, name: str, files: Mapping[str, Source], metadata: Mapping[str, Any], python: str
) -> Iterator[Item]:
    from irlens_tui.readers.triton.replay import Recording, replay

    texts = (_content(files, stage) for stage in ("ttir", "ptx", "ttgir"))
    return replay(Recording(key, name, metadata, *texts), python)


def _stages(key: object, files: Mapping[str, Source], metadata: Mapping[str, Any]) -> Iterator[Node]:
    texts: dict[str, LazyText | str] = {
        stage: partial(file_text, files[stage], dialect)
        for stage, dialect in STAGE_DIALECTS.items()
        if stage in files
    }
    if metadata:
        texts[METADATA] = partial(pretty, metadata)
    nodes = stage_nodes(key, texts)
    if not ("amdgcn" in files and "ptx" in files):
        yield from nodes
        return
    for_amd = _is_for_amd(files)
    for node in nodes:
        if node.name == ("ptx" if for_amd else "amdgcn"):
            node = node._replace(input=StepInput(), note=_OTHER_TARGET)
        elif node.name in ("amdgcn", "sass"):
            node = node._replace(input=StepInput((key, "llir" if node.name == "amdgcn" else "ptx")))
        yield node
