"""The flags that a module was compiled with."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator

from irlens_tui.model.conditions import Conditions, telling_settings
from irlens_tui.readers.xla.files import DumpFile

CHOSEN_FLAGS = "debug_options"
ALL_FLAGS = "compile_options.textproto"

_FLAG = re.compile(r'^ *(xla_\w+)(?:: "?(.*?)"?| \{\r?\n((?s:.*?))\n *\})\r?$', re.MULTILINE)
"""`xla_disable_hlo_passes: "algsimp"`, or `xla_backend_extra_options { key: "a" }` over several lines."""


def flags_of(node: Hashable, chosen: DumpFile, with_defaults: DumpFile | None) -> Iterator[Conditions]:
    """Read the flags that are not at their defaults, and the others' values if the dump has them."""
    flags = _flags(chosen)
    defaults = _flags(with_defaults) if with_defaults else {}
    yield Conditions(CHOSEN_FLAGS, node, settings=defaults | flags, chosen=flags, unlisted="default")


def _flags(file: DumpFile) -> dict[str, str]:
    """Read each flag. One that holds a list has a line for each member."""
    members = defaultdict(list)
    for name, value, block in _FLAG.findall(file.text("text").content):
        members[name].append(value or " ".join(block.split()))
    return telling_settings({name: ",".join(values) for name, values in members.items()})
