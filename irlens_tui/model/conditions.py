"""The versions and settings under which something was compiled."""

import re
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from typing import NamedTuple

_INCIDENTAL_NAME = re.compile(
    r"(?i)cache(?!_size_limit)|dump|hlo_print|provenance|compile_threads|job_id|verbose"
    r"|(?:^|[._])(?:trace|logs?|logging|dir|path)(?:$|[._])"
)
"""Matches the settings that say where to write, what to log or what to reuse, such as `xla_dump_to`."""
_INCIDENTAL_VALUE = re.compile(r"""(?:^|[\s'"=])/[\w.-]+/|0x[0-9a-f]{8}|[0-9a-z]{32}""")
"""Matches a path, an address or a hash."""


class Conditions(NamedTuple):
    """What one record of a run says. It is compared only with the like record of another run."""

    record: str
    """The kind of record, since each kind lists other settings and spells them its own way."""
    node: Hashable
    """The key of the node that shows the record."""
    versions: Mapping[str, str] = {}
    settings: Mapping[str, str] = {}
    chosen: Collection[str] | None = None
    """The settings that were not left at their defaults, if that is known."""
    unlisted: str = ""
    """The value of a setting that the record leaves out, such as `default`. Empty if that means nothing."""
    is_generated: bool = False
    """Another compiler wrote this program, so the user chose neither its source nor its inputs."""


class ConditionLog(NamedTuple):
    """A way to read the conditions of a kernel, compile or module. A later log replaces an earlier one."""

    node: Hashable
    read: Callable[[], Iterable[Conditions]]


def telling_settings(settings: Mapping[str, object]) -> dict[str, str]:
    """Drop the settings that differ between equal runs, or that have no say in what is compiled."""
    spelt = {name: str(value) for name, value in settings.items() if not _INCIDENTAL_NAME.search(name)}
    return {name: value for name, value in spelt.items() if not _INCIDENTAL_VALUE.search(value)}
