"""Fits the metadata numbers of one LLVM dump to those of another.

Each dump numbers its metadata afresh. The `!tbaa !5` of a function's dump may be the `!tbaa !12` of its
loop's, and a module's table says nothing about the `!dbg !12` of either.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Set
from functools import lru_cache
from itertools import count

_METADATA = re.compile(r"!(\d+)")
_LOCATION = re.compile(r", !dbg !\d+")
_FUNCTION_LOCATION = re.compile(r" !dbg !\d+")
_NUMBERS = re.compile(r"[%#!]\d+")


def without_locations(code: str) -> str:
    """Drop the `!dbg` numbers, so that they are not looked up in another dump's table."""
    return _FUNCTION_LOCATION.sub("", _LOCATION.sub("", code))


@lru_cache(maxsize=4)  # Each loop pass asks about the same function again.
def numbers_in(code: str) -> frozenset[str]:
    return frozenset(_METADATA.findall(code))


def renumbered(code: str, like: str, in_use: Set[str]) -> str:
    """Give the metadata in `code` the numbers that the same instructions have in `like`.

    Any other gets a number that is not `in_use` where the code is going. No two numbers become one, so an
    instruction whose metadata really changed still differs.
    """
    if "!" not in code:
        return code
    ballots: list[tuple[str, str]] = []
    like_lines = _metadata_by_instruction(like)
    for instruction, lines in _metadata_by_instruction(code).items():
        if len(lines) == len(like_lines[instruction]):
            for numbers, like_numbers in zip(lines, like_lines[instruction], strict=True):
                ballots += zip(numbers, like_numbers, strict=False)
    votes = Counter(ballots)
    new_numbers: dict[str, str] = {}
    taken = set()
    for (number, like_number), _ in votes.most_common():
        if number not in new_numbers and like_number not in taken:
            new_numbers[number] = like_number
            taken.add(like_number)
    if votes and all(number == like_number for number, like_number in votes):
        return code  # The two dumps number alike.
    in_code = numbers_in(code)
    unused = (number for number in map(str, count()) if number not in in_use and number not in in_code)
    for number in _METADATA.findall(code):
        if number not in new_numbers:
            new_numbers[number] = next(unused) if number in in_use else number
    return _METADATA.sub(lambda number: f"!{new_numbers[number[1]]}", code)


def _metadata_by_instruction(code: str) -> defaultdict[str, list[list[str]]]:
    """List each line's metadata numbers under the line's text without any numbers."""
    numbers = defaultdict(list)
    for line in code.split("\n"):
        if "!" in line:
            instruction, in_line = _split_numbers(line)
            numbers[instruction].append(in_line)
    return numbers


@lru_cache(maxsize=4096)
def _split_numbers(line: str) -> tuple[str, list[str]]:
    return _NUMBERS.sub("%", line), _METADATA.findall(line)
