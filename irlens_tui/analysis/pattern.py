"""A user's regular expression, which can be cancelled and has a time limit."""

import re
import time
from collections.abc import Iterable

from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.problem import TraceError
from irlens_tui.model.text import split_lines

SECONDS_PER_TEXT = 5
_CHARACTERS_PER_EXTRA_SECOND = 1 << 20

# Words without a repeat, such as `all-gather|all-reduce`, `tt.dot` or `tt\.dot`. They cannot be slow.
_PLAIN = re.compile(r"(?:[^\\*+?(){}\[\]^$]|\\[^\w\s])*")
# The `.*` of `.*convert`, which changes no match but makes a long line take the square of its length.
_LEADING_WILDCARD = re.compile(r"\A\.\*(?![?+])")
# An escape, or a brace that is no repeat count. The `regex` library would read `T0{i}` as a fuzzy match.
_ESCAPE_OR_BRACE = re.compile(r"\\N\{|\\.|(\{)(?!\d+\}|\d*,\d*\})", re.DOTALL)


class SlowPattern(TraceError):
    """No fault of the input: whoever catches damage must let this through."""


class Pattern:
    """It has the syntax of `re`. But `re` holds the interpreter until it is done, so `regex` runs it."""

    def __init__(self, text: str, ignore_case: bool = False) -> None:
        self.text = text
        self._flags = re.IGNORECASE if ignore_case else 0
        try:
            self._compiled = re.compile(text, self._flags)
        except (re.error, RecursionError, OverflowError) as error:
            raise TraceError(f"{text!r} is not a valid regular expression: {error}") from error

    def matching_in(self, content: str) -> dict[int, str]:
        """Find the matching lines of a whole text. Plain words are found without splitting it."""
        if not _PLAIN.fullmatch(self.text) or "\n" in self.text:
            return self.matching(split_lines(content))
        matching_lines: dict[int, str] = {}
        number = 0
        at = 0
        while at < len(content) and (match := self._compiled.search(content, at)):
            number += content.count("\n", at, match.start())
            start = content.rfind("\n", 0, match.start()) + 1
            end = content.find("\n", match.end())
            if end < 0:
                end = len(content)
            matching_lines[number] = content[start:end]
            number += 1
            at = end + 1
        return matching_lines

    def position_in(self, line: str) -> int | None:
        """Return where plain words first match. Other patterns could be slow, so they have no position."""
        if _PLAIN.fullmatch(self.text) and (match := self._compiled.search(line)):
            return match.start()
        return None

    def matching(self, lines: Iterable[str]) -> dict[int, str]:
        """Return the lines of one text that match, by their number from 0."""
        if _PLAIN.fullmatch(self.text):
            return {number: line for number, line in enumerate(lines) if self._compiled.search(line)}
        import regex

        text = _ESCAPE_OR_BRACE.sub(lambda match: r"\{" if match[1] else match[0], self.text)
        search = regex.compile(_LEADING_WILDCARD.sub("", text), int(self._flags)).search
        deadline = time.process_time() + SECONDS_PER_TEXT
        matching_lines = {}
        try:
            for number, line in enumerate(lines):
                checkpoint()
                deadline += len(line) / _CHARACTERS_PER_EXTRA_SECOND
                if search(line, timeout=max(0.0, deadline - time.process_time()), concurrent=True):
                    matching_lines[number] = line
        except TimeoutError as error:
            raise SlowPattern(
                f"{self.text!r} passed the time limit of {SECONDS_PER_TEXT} s for one text, so the search "
                "stopped there; avoid nested repeats such as (a+)+, and use [^ ]* in place of .*"
            ) from error
        return matching_lines
