"""Dump folders, listed by their file names."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from irlens_tui.model.file_names import uncompressed_name
from irlens_tui.model.node import Item
from irlens_tui.model.problem import Problem
from irlens_tui.model.program import Communicates
from irlens_tui.model.wording import plural
from irlens_tui.readers.xla.emitters import EMITTER_FILE, kernel_name
from irlens_tui.readers.xla.files import DumpFile, dump_file
from irlens_tui.readers.xla.modules import Advice, Module, modules_of
from irlens_tui.readers.xla.names import MODULE_FILE, SHARDY_FILE, UNNUMBERED_LOGS
from irlens_tui.storage.source import Source

_FILES_PER_BATCH = 500
_MODULES_LOOKED_INTO = 20
"""To learn whether the dump has collectives. On a network file system each look takes milliseconds."""


class DumpFolders:
    def __init__(self) -> None:
        self._files: defaultdict[int, dict[str, list[DumpFile]]] = defaultdict(dict)
        """By module id, then by folder."""
        self._advice = Advice()

    def name_logs(self, sources: Sequence[Source]) -> tuple[dict[Source, str], list[Source]]:
        """Name each log that lacks its module's id as if it had it.

        Also list those that fit no one module.
        """
        logs = [source for source in sources if uncompressed_name(source.name).endswith(UNNUMBERED_LOGS)]
        if not logs:
            return {}, []
        prefixes: defaultdict[tuple[str, str], set[tuple[str, str]]] = defaultdict(set)
        for source in sources:
            name = uncompressed_name(source.name)
            if (prefix := MODULE_FILE.match(name)) and (file := EMITTER_FILE.fullmatch(name, prefix.end())):
                prefixes[source.folder, kernel_name(file[1])].add((prefix[0], file[1]))
        names = {}
        unplaced = []
        for log in logs:
            file = EMITTER_FILE.fullmatch(uncompressed_name(log.name))
            if file and len(candidates := prefixes[log.folder, kernel_name(file[1])]) == 1:
                names[log] = "".join((*min(candidates), file[2]))
            elif not MODULE_FILE.match(log.name):
                unplaced.append(log)
        return names, unplaced

    def add(self, sources: Sequence[Source], names: Mapping[Source, str]) -> Iterator[list[Item]]:
        """Add the files, and yield each module that gains one, the lowest id first."""
        batch: list[Item] = []
        strays: list[Source] = []
        seen: list[Module] = []
        batched = 0
        for number, arrivals in sorted(_by_module_id(sources, names).items()):
            for folder, name, source in arrivals:
                self._files[number].setdefault(folder, []).append(dump_file(name, source))
            batch += self._modules(number, strays, seen)
            batched += len(arrivals)
            if batched >= _FILES_PER_BATCH:
                yield batch
                batch = []
                batched = 0
        if strays and not strays[0].live:
            message = f"{plural(len(strays), 'file')} not recognised and left out, such as {strays[0].name}"
            batch.append(Problem(strays[0].folder, message, damage=False))
        yield [*batch, *self._advice.problems(sources[0].folder)]
        largest = sorted(seen, key=lambda module: len(module.files))[-_MODULES_LOOKED_INTO:]
        if any(module.may_communicate() for module in reversed(largest)):
            yield [Communicates()]

    def _modules(self, number: int, strays: list[Source], seen: list[Module]) -> Iterator[Item]:
        folders = self._files[number]
        common = os.path.commonpath([os.path.abspath(folder) for folder in folders])
        for folder, files in folders.items():
            modules = modules_of(folder, number, files)
            origin = os.path.relpath(folder or ".", common) if len(folders) > 1 else ""
            for module in modules:
                self._advice.see(module)
                yield module.node(origin)
                yield from module.records()
                yield from module.kernel_logs()
            seen += modules
            if not modules:
                strays += (file.source for file in files)


def _by_module_id(
    sources: Sequence[Source], names: Mapping[Source, str]
) -> dict[int, list[tuple[str, str, Source]]]:
    """Group the sources by module id, each with its dump's folder and its name in that folder."""
    by_module = defaultdict(list)
    for source in sources:
        folder, _, name = source.path.rpartition(os.sep)
        name = names.get(source, name)
        while not (prefix := MODULE_FILE.match(name)):  # It lies in the module's own sub-folder.
            folder, _, sub_folder = folder.rpartition(os.sep)
            name = f"{sub_folder}/{name}"
        if folder.rpartition(os.sep)[2] == "shardy" and SHARDY_FILE.match(source.name):
            folder = os.path.dirname(folder)
        by_module[int(prefix["module_id"])].append((folder, name, source))
    return by_module
