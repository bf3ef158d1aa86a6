"""What one process of the job writes to the recording, and the guard that keeps our failures from the job."""

import json
import os
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count

from .secrets import compiler_settings

NOTES_PREFIX = ".process-"
"""Starts the name of a process's notes, which `record` moves into the manifest when the job has ended."""

_OUR_VARIABLES = "IRLENS_RECORDING_SET"
"""Names the variables that the recorder has set, also for the processes that inherit them."""
_PACKAGES = ("torch", "triton", "tritonparse", "jax", "jaxlib", "flax", "vllm", "transformers")
_RANK_VARIABLES = ("RANK", "JAX_PROCESS_ID", "OMPI_COMM_WORLD_RANK", "PMI_RANK")
_ROOM_FOR_THE_JOB = 256 << 20
"""Recording stops when a disk has less than this free, or less than a twentieth if it is small."""
_LARGEST_SOURCE = 1 << 20
_MOST_SOURCES = 500


@cache
def recorder_for(folder: str, is_light: bool) -> "Recorder":
    return Recorder(folder, is_light)


class Recorder:
    def __init__(self, folder: str, is_light: bool) -> None:
        self.folder = folder
        self.with_passes = not is_light
        self._begin_process()
        os.register_at_fork(after_in_child=self._begin_process)

    def _begin_process(self) -> None:
        """Start afresh, since a forked process writes files of its own."""
        self._lock = threading.RLock()
        self._name = f"{os.getpid()}_{os.urandom(4).hex()}"
        self._folders: dict[str, str] = {}
        self._problems: dict[str, bool] = {}
        """For each, whether a text of the compiler's was lost by it."""
        self._sources: dict[str, str] = {}
        self._modules_seen = 0
        self._own_dump_folders: dict[str, str] = {}
        self._stopped_files: set[str] = set()

    @property
    def process_name(self) -> str:
        """Return a name that no other process has, also on another host."""
        return self._name

    @property
    def rank(self) -> int | None:
        """Return the rank that the launcher gave this process, or that torch.distributed has."""
        distributed = sys.modules.get("torch.distributed")
        if distributed and getattr(distributed, "is_initialized", bool)():
            return int(distributed.get_rank())
        given = (os.environ.get(name, "") for name in _RANK_VARIABLES)
        return next((int(rank) for rank in given if rank.isdecimal()), None)

    @contextmanager
    def guard(self, doing: str, loses_code: bool = True) -> Iterator[None]:
        """Turn a failure of ours into a problem of the recording, or into a mere note. The job goes on."""
        try:
            yield
        except Exception as error:
            self.note_problem(f"{doing} failed: {type(error).__name__}: {error}", loses_code)

    def note_problem(self, problem: str, loses_code: bool = True) -> None:
        if problem not in self._problems:
            self._problems[problem] = loses_code
            # If even this cannot be written, `record` finds the disk full itself, and says so.
            with suppress(OSError):
                self._save_notes()

    def set_variable(self, name: str, value: str) -> None:
        """Set a variable for the recording's sake, which is then no setting of the job."""
        if os.environ.get(name) != value:
            os.environ[name] = value
            os.environ[_OUR_VARIABLES] = f"{os.environ.get(_OUR_VARIABLES, '')} {name}"

    def has_room(self) -> bool:
        disk = shutil.disk_usage(self.folder)
        if disk.free >= min(_ROOM_FOR_THE_JOB, disk.total // 20):
            return True
        self.note_problem("the disk was nearly full, so some compiles were not recorded")
        return False

    def path(self, *parts: str) -> str:
        """Return a file's path in the recording, and make its folder."""
        os.makedirs(os.path.join(self.folder, *parts[:-1]), exist_ok=True)
        return os.path.join(self.folder, *parts)

    def own_folder(self, producer: str) -> str:
        """Return a folder that only this process writes to. Its name is the same in the job's next run."""
        with self._lock:
            if producer not in self._folders:
                stem = "process" if self.rank is None else f"rank_{self.rank}"
                for number in count(1):
                    folder = self.path(producer, stem if number == 1 else f"{stem}_{number}")
                    with suppress(FileExistsError):
                        os.mkdir(folder)
                        self._folders[producer] = folder
                        break
            return self._folders[producer]

    def append(self, path: str, text: str) -> None:
        """Add to a file at once, so that a killed job loses nothing. After a failure, add no more to it."""
        with self._lock:
            if path in self._stopped_files:
                return
            self._stopped_files.add(path)
            if self.has_room():
                with open(path, "a", encoding="utf-8", errors="backslashreplace") as file:
                    file.write(text)
                self._stopped_files.remove(path)

    def note_own_dump(self, dump_folder: str) -> None:
        """Have `record` copy the XLA dump that the job asked for itself, since XLA writes only one."""
        if dump_folder not in self._own_dump_folders:
            self._own_dump_folders[dump_folder] = self.own_folder("xla")
            self._save_notes()

    def note_compile(self) -> None:
        """Keep the versions, settings and sources as they are now. The user may edit them during the job."""
        if len(sys.modules) == self._modules_seen:
            return
        self._modules_seen = len(sys.modules)
        for path in _user_files():
            if path not in self._sources and len(self._sources) < _MOST_SOURCES:
                with open(path, encoding="utf-8", errors="replace") as file:
                    self._sources[path] = file.read()
        self._save_notes()

    def _save_notes(self) -> None:
        modules = {name: vars(sys.modules[name]) for name in _PACKAGES if sys.modules.get(name)}
        versions = {
            name: str(module["__version__"]) for name, module in modules.items() if "__version__" in module
        }
        ours = os.environ.get(_OUR_VARIABLES, "").split()
        notes = {
            "packages": {"python": sys.version.split()[0], **versions},
            "settings": {
                name: value for name, value in compiler_settings(os.environ).items() if name not in ours
            },
            "sources": self._sources,
            "own_dumps": self._own_dump_folders,
            "problems": self._problems,
        }
        path = os.path.join(self.folder, f"{NOTES_PREFIX}{self._name}")
        with self._lock:
            with open(f"{path}.new", "w", encoding="utf-8") as file:
                json.dump(notes, file)
            os.replace(f"{path}.new", f"{path}.json")


def _user_files() -> Iterator[str]:
    """Yield the files of imported modules that are no part of Python, of a package, or of the recorder."""
    not_the_users = (os.path.dirname(os.__file__), os.path.dirname(os.path.abspath(__file__)))
    for module in list(sys.modules.values()):
        # Reading `__dict__` this way wakes no module that loads itself on the first use of an attribute.
        path = (
            object.__getattribute__(module, "__dict__").get("__file__")
            if isinstance(module, type(sys))
            else None
        )
        if not isinstance(path, str) or not path.endswith(".py") or "-packages" in path:
            continue
        path = os.path.abspath(path)
        is_generated = module.__name__.startswith("torch.")  # Inductor's code, wherever its cache is.
        is_small_file = os.path.isfile(path) and os.path.getsize(path) <= _LARGEST_SOURCE
        if is_small_file and not is_generated and not path.startswith(not_the_users):
            yield path
