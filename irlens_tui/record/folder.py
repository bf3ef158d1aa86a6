"""A recording's folder: making it, completing its manifest after the job, and saying what it holds."""

import json
import os
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from irlens_tui.model.problem import TraceError
from irlens_tui.model.recording import MANIFEST_NAME, Manifest
from irlens_tui.model.wording import plural
from irlens_tui.record.inside_job import pass_writer
from irlens_tui.record.inside_job.recorder import NOTES_PREFIX
from irlens_tui.record.inside_job.secrets import command_without_secrets, compiler_settings

_PRIVATE = 0o700
_PATIENCE_SECONDS = 5
"""How long the passes of the last kernel may take to reach their file."""
_BLOCK = 1 << 24
_OVERLAP = 1 << 12
_NAME_SOURCE_FILES = ("torch/*.log", "triton/*_record_*.ndjson", "xla/*/*before_optimizations.txt")


class Recording:
    def __init__(self, wanted: str | None, command: Sequence[str], is_light: bool) -> None:
        """Make the folder, or a dated one. Raise TraceError if it has content."""
        started = datetime.now().astimezone()
        self._started = time.time()
        self.folder = _take_folder(Path(wanted)) if wanted else _new_dated_folder(started)
        self.manifest = Manifest(
            command_without_secrets(command),
            started.isoformat(timespec="seconds"),
            light=is_light,
            settings=compiler_settings(os.environ),
        )
        self._save()

    def _save(self) -> None:
        draft = self.folder / f".{MANIFEST_NAME}"
        draft.write_text(self.manifest.to_json(), encoding="utf-8")
        draft.replace(self.folder / MANIFEST_NAME)

    def discard(self) -> None:
        """Remove the recording of a job that never started."""
        (self.folder / MANIFEST_NAME).unlink()
        self.folder.rmdir()

    def finish(self, exit_code: int) -> None:
        """Gather what each process noted into the manifest."""
        seconds = round(time.time() - self._started, 3)
        problems = list(self._wait_for_passes())
        paths = sorted(self.folder.glob(f"{NOTES_PREFIX}*.json"), key=os.path.getmtime)
        notes = [json.loads(path.read_bytes()) for path in paths]
        if any(self.folder.glob(f"{NOTES_PREFIX}*.new")):
            problems.append("a process could not save its notes, so its disk may have been full")
        for dump, destination in _merged(notes, "own_dumps").items():
            problems += self._copy_own_dump(Path(dump), Path(destination))
        in_job = _merged(notes, "problems")
        sources = _merged(notes, "sources")
        self.manifest = self.manifest._replace(
            seconds=seconds,
            exit_code=exit_code,
            packages=_merged(notes, "packages"),
            settings={**self.manifest.settings, **_merged(notes, "settings")},
            problems=[*(problem for problem, loses_code in in_job.items() if loses_code), *problems],
            notes=[problem for problem, loses_code in in_job.items() if not loses_code],
            sources={path: sources[path] for path in sorted(self._named_in_traces(sources))},
        )
        self._save()
        for path in self.folder.glob(f"{NOTES_PREFIX}*"):
            path.unlink()

    def _wait_for_passes(self) -> Iterator[str]:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while unfinished := list(self.folder.glob(f"triton/.*{pass_writer.UNFINISHED_SUFFIX}")):
            if time.monotonic() > deadline:
                yield f"the passes of {plural(len(unfinished), 'Triton kernel')} could not be stored"
                return
            time.sleep(0.01)

    def _copy_own_dump(self, dump: Path, destination: Path) -> Iterator[str]:
        """Copy what this run wrote to the job's own XLA dump folder, which may hold older runs too."""
        try:
            for path in dump.rglob("*"):
                is_dumped = path.relative_to(dump).parts[0].startswith("module_")
                if is_dumped and path.is_file() and path.stat().st_mtime >= self._started:
                    copy = destination / path.relative_to(dump)
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(path, copy)
        except OSError as error:
            yield f"the job's own XLA dump in {dump} could not be copied: {error.strerror}"

    def _named_in_traces(self, paths: Iterable[str]) -> set[str]:
        unnamed = set(paths)
        for trace in (trace for pattern in _NAME_SOURCE_FILES for trace in self.folder.glob(pattern)):
            with trace.open("rb") as file:
                block = b""
                while unnamed and (more := file.read(_BLOCK)):
                    block = block[-_OVERLAP:] + more
                    unnamed = {path for path in unnamed if os.fsencode(os.path.basename(path)) not in block}
        return set(paths) - unnamed

    def size(self) -> int:
        return sum(path.stat().st_size for path in self.folder.rglob("*") if path.is_file())

    def previous(self) -> Path | None:
        """Find the latest other recording beside this one, of the same command if there is one."""
        candidates = []
        for path in self.folder.parent.glob(f"*/{MANIFEST_NAME}"):
            try:
                manifest = Manifest.from_json(path.read_bytes())
            except (OSError, ValueError):
                continue  # It is another program's file of that name, or another user's.
            if not path.parent.samefile(self.folder):
                candidates.append(
                    (manifest.command == self.manifest.command, path.stat().st_mtime, path.parent)
                )
        return max(candidates)[-1] if candidates else None


def _merged(notes: Sequence[Mapping[str, Any]], field: str) -> dict[str, Any]:
    return {name: value for note in notes for name, value in note[field].items()}


def _take_folder(folder: Path) -> Path:
    if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
        raise TraceError(f"{folder}: already has content, and is never overwritten; choose another folder")
    folder.mkdir(_PRIVATE, parents=True, exist_ok=True)
    folder.chmod(_PRIVATE)
    return folder


def _new_dated_folder(started: datetime) -> Path:
    stem = started.strftime("irlens-%Y-%m-%d-%H%M%S")
    for number in count(1):
        folder = Path(stem if number == 1 else f"{stem}-{number}")
        try:
            folder.mkdir(_PRIVATE)
        except FileExistsError:
            continue
        break
    return folder
