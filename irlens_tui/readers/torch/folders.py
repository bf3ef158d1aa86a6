"""Recognises the folders that torch, vLLM and tlparse write, mostly by their file names."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

from irlens_tui.readers.base import OneShotScan, Reader, Scan, rank_node
from irlens_tui.readers.torch.names import PASS_GRAPH, TLPARSE_EVENTS
from irlens_tui.storage.source import Source

_GRAPH_FILE = "fx_graph_readable.py"
_DEBUG_FILES = ("fx_graph_", "ir_pre_fusion", "ir_post_fusion", "output_code.", "inductor_provenance_")
_DEBUG_FOLDERS = ("torchinductor", "torchdynamo")
_DUMP_FILES = ("__compiled_fn_", "__transformed_code_", "full_code_for_", "patterns.")
_RANK_FOLDER = re.compile(r"rank_(\d{1,9})(?:_dp_(\d{1,9}))?")
_COMPILE_FOLDER = re.compile(r"(?:(?:\d{1,9}|-)_){2,3}(?:\d{1,9}|-)")
"""tlparse's folder for one compile: `-_0_1_0`, or in older versions `0_1_0`."""
_TLPARSE_PAGES = frozenset(
    (
        "index.html",
        "failures_and_restarts.html",
        "compile_directory.json",
        TLPARSE_EVENTS,
        "raw.jsonl",
        "collectives_parity.json",
        "collective_schedules.json",
        "chromium_trace_with_runtime.json",
        "runtime_estimations.json",
    )
)
_SEARCHED_FOR_RANK = 1 << 18
_PAYLOADS = "payloads"
"""tlparse's folder for the records that it has no name for. None of them is a step."""
_PYTHON_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:#|from |import |r?""")')


def _folder_name(source: Source) -> str:
    return os.path.basename(os.path.abspath(source.folder))


class _FolderReader(Reader):
    producer = "PyTorch"

    def __init__(self) -> None:
        self._folders: defaultdict[str, dict[str, Source]] = defaultdict(dict)

    def _grown(self, sources: Sequence[Source]) -> list[tuple[str, dict[str, Source]]]:
        """Add the files, and return each folder that they lie in with all its files so far."""
        for source in sources:
            self._folders[source.folder][source.name] = source
        return [(folder, dict(self._folders[folder])) for folder in dict.fromkeys(s.folder for s in sources)]


class CompileDebugReader(_FolderReader):
    def claims_name(self, source: Source) -> bool:
        if source.explicit:
            return False
        if source.name.endswith("debug.log"):
            return _folder_name(source) in _DEBUG_FOLDERS
        return source.name.startswith(_DEBUG_FILES) and source.raw.exists(
            os.path.join(source.folder, _GRAPH_FILE)
        )

    def scans(self, sources: Sequence[Source]) -> Iterable[Scan]:
        from irlens_tui.readers.torch.debug_folder import batches

        return [OneShotScan(partial(batches, folder, files)) for folder, files in self._grown(sources)]


class VllmDumpReader(_FolderReader):
    def claims_name(self, source: Source) -> bool:
        name = source.name
        if source.explicit or not name.startswith(_DUMP_FILES) or not name.endswith(".py"):
            return False
        return not name.startswith("patterns.") or name.split(".")[-2].isdigit()

    def scans(self, sources: Sequence[Source]) -> Iterable[Scan]:
        from irlens_tui.readers.torch.vllm_dump import batches

        for folder, files in self._grown(sources):
            name = _RANK_FOLDER.fullmatch(os.path.basename(os.path.abspath(folder)))
            root = rank_node(int(name[1])) if name else None
            replica = int(name[2] or 0) if name else 0
            yield OneShotScan(partial(batches, folder, files, root and root.key, replica), root=root)


class PassGraphsReader(_FolderReader):
    def claims_name(self, source: Source) -> bool:
        return source.name.endswith("_graph.dot") and PASS_GRAPH.fullmatch(source.name) is not None

    def scans(self, sources: Sequence[Source]) -> Iterable[Scan]:
        from irlens_tui.readers.torch.pass_graphs import batches

        return [OneShotScan(partial(batches, folder, files)) for folder, files in self._grown(sources)]


class TlparseReader(Reader):
    """Its raw.log is the trace itself, and is left to that reader. Without one, the other files stand in."""

    producer = "PyTorch"

    def __init__(self) -> None:
        self._outputs: dict[str, bool] = {}

    def claims_name(self, source: Source) -> bool:
        if source.explicit:
            return False
        if source.name in _TLPARSE_PAGES:
            folders = (source.folder, os.path.join(source.folder, "rank_0"))  # --all-ranks-html nests them.
            return any(self._is_output(source, folder) for folder in folders)
        output, name = os.path.split(source.folder)
        is_own = name == _PAYLOADS or _COMPILE_FOLDER.fullmatch(name) is not None
        return is_own and self._is_output(source, output)

    def _is_output(self, source: Source, folder: str) -> bool:
        if folder not in self._outputs:
            names = source.raw.names_in(folder)
            has_compiles = any(map(_COMPILE_FOLDER.fullmatch, names))
            self._outputs[folder] = has_compiles and not _TLPARSE_PAGES.isdisjoint(names)
        return self._outputs[folder]

    def scans(self, sources: Sequence[Source]) -> Iterable[Scan]:
        from irlens_tui.readers.torch.tlparse import batches, copies

        outputs: defaultdict[str, list[Source]] = defaultdict(list)
        for source in sources:
            if source.name == TLPARSE_EVENTS and self._is_output(source, source.folder):
                outputs[source.folder].append(source)
            elif source.name not in _TLPARSE_PAGES and _folder_name(source) != _PAYLOADS:
                outputs[os.path.dirname(source.folder)].append(source)
        for folder, files in outputs.items():
            rank = _tlparse_rank(folder, sources)
            root = None if rank is None else rank_node(rank)
            if any(listed.startswith("raw.log") for listed in files[0].raw.names_in(folder)):
                yield OneShotScan(partial(copies, folder, files, root and root.key), root=root)
            else:
                yield OneShotScan(partial(batches, folder, files, rank), root=root)


def _tlparse_rank(folder: str, sources: Sequence[Source]) -> int | None:
    if name := _RANK_FOLDER.fullmatch(os.path.basename(os.path.abspath(folder))):
        return int(name[1])
    listing = next(
        (source for source in sources if source.folder == folder and source.name == "raw.jsonl"), None
    )
    rank = re.search(rb'"rank": ?(\d{1,9})[,}]', listing.peek(_SEARCHED_FOR_RANK)) if listing else None
    return int(rank[1]) if rank else None


class GeneratedCodeReader(Reader):
    """Inductor's cache names its files by hashes, so these go by content."""

    producer = "PyTorch"

    def claims(self, source: Source, window: bytes) -> bool:
        if not (source.explicit or source.name.endswith(".py")) or b"\nfrom torch._inductor" not in window:
            return False
        is_module = b"\nasync_compile = AsyncCompile()" in window
        # In a folder, a kernel's own file only repeats a part of its module.
        is_kernel = source.explicit and b"\n@triton_heuristics." in window
        return (is_module or is_kernel) and _PYTHON_START.match(source.peek(256)) is not None

    def scans(self, sources: Sequence[Source]) -> Iterable[Scan]:
        from irlens_tui.readers.torch.generated import batches

        pipes = [source for source in sources if source.is_open_pipe]
        return [OneShotScan(partial(batches, sources), pipes)]
