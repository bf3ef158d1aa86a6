"""Sorts profiles into recordings, and names them. Figures add up within a recording, never across two."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from irlens_tui.model.file_names import in_number_order
from irlens_tui.model.records import Profile
from irlens_tui.workspace.facts import Facts

_TIME_IN_NAME = re.compile(r"\.(\d{10})(\d{3,9})\.pt\.trace\.json")
"""The seconds and their fraction in `node0_4100.1700000000000000000.pt.trace.json`, a name from torch."""


class Recording(NamedTuple):
    name: str | None
    """None if the input has no other recording."""
    paths: frozenset[str]


def recordings_in(facts: Facts) -> list[Recording]:
    """Return the recordings with the last one first, going by the times and numbers in their names."""
    by_job: defaultdict[Hashable, list[Profile]] = defaultdict(list)
    for profile in sorted(facts.of(Profile), key=_order):
        by_job[profile.job or profile.path].append(profile)
    groups = [group for profiles in by_job.values() for group in _made_together(profiles)]
    groups.sort(key=lambda group: _order(group[0]), reverse=True)
    names: Sequence[str | None] = _names(groups) if len(groups) > 1 else [None] * len(groups)
    return [
        Recording(name, frozenset(profile.path for profile in group))
        for name, group in zip(names, groups, strict=True)
    ]


def _order(profile: Profile) -> tuple[tuple[str, ...], str]:
    stamp = _TIME_IN_NAME.search(profile.path)
    return stamp.groups() if stamp else (), in_number_order(profile.path)


def _made_together(profiles: Iterable[Profile]) -> Iterator[Sequence[Profile]]:
    """Yield the first profile of each worker of a job, then the second of each, and so on."""
    by_worker: defaultdict[Hashable, list[Profile]] = defaultdict(list)
    for profile in profiles:
        by_worker[profile.worker].append(profile)
    if len({len(cycles) for cycles in by_worker.values()}) == 1:
        yield from zip(*by_worker.values(), strict=True)
    else:  # A worker lacks a cycle, and nothing says which one.
        yield from ([profile] for profile in profiles)


def _names(groups: Sequence[Sequence[Profile]]) -> list[str]:
    """Name each group by its folder, or else by the time in its first file's name, or else by that file."""
    files = [os.path.abspath(group[0].path) for group in groups]
    folders = [os.path.dirname(file) for file in files]
    top = os.path.commonpath(folders)
    if len(set(folders)) == len(groups) and top not in folders:
        return [os.path.relpath(folder, top) for folder in folders]
    stamps = filter(None, map(_TIME_IN_NAME.search, files))
    times = [time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(int(stamp[1]))) for stamp in stamps]
    if len(set(times)) == len(groups):
        return times
    names = []
    for file, group in zip(files, groups, strict=True):
        others = f" +{len(group) - 1}" if len(group) > 1 else ""
        names.append(os.path.relpath(file, top) + others)
    return names
