"""A module's text cut into its definitions, without a parse."""

import re
from collections.abc import Iterator
from typing import NamedTuple

QUOTED_ON_ONE_LINE = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'


class ModuleSyntax(NamedTuple):
    """Says how one language writes the things that a module defines.

    A name that starts with `#` or `!` is that of a table entry, such as an alias or a metadata node.
    """

    definition: re.Pattern[str]
    """Matches from the line end before a definition to the end of its last line.

    The last group that matches is its name. A match may end early in a line whose rest is noise.
    """
    outer_names: tuple[tuple[str, str], ...]
    """For each kind of name that may stand for another definition, its sign and a pattern for the rest."""

    def pieces(self, content: str) -> Iterator[tuple[str, str]]:
        """Yield each definition with its name, and what stands between two of them with the name "".

        Each text starts with a line end, since a pattern that starts with a literal is quick to find.
        """
        content = "\n" + content.removesuffix("\n")
        end = 0
        for definition in self.definition.finditer(content):
            if definition.start() > end:
                yield "", content[end : definition.start()]
            yield definition[definition.lastindex or 0], definition[0]
            end = content.find("\n", definition.end())
            if end < 0:
                return
        yield "", content[end:]

    def names_in(self, text: str) -> set[str]:
        """Find the outer names in a text. What looks like one in a string or a comment is found too."""
        return {
            sign + name
            for sign, rest in self.outer_names
            for name in set(re.findall(f"{sign}(?=({rest}))", text))
        }


def is_table_entry(name: str) -> bool:
    return name.startswith(("#", "!"))
