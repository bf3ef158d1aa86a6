"""The search runs other machine code on each kind of CPU, so it is held against Python's own."""

import random

from irlens_tui.model import byte_search


def test_it_answers_as_the_methods_of_bytes_do():
    draw = random.Random(1)
    for _ in range(5000):
        alphabet = draw.choice([b"ab", b"a\n\0\xff"])
        data = bytes(draw.choices(alphabet, k=draw.choice([0, 3, 33, 200])))
        word = bytes(draw.choices(alphabet, k=draw.randint(1, 9)))
        limits = [draw.randint(0, len(data) + 2) for _ in range(draw.randint(0, 2))]
        for name in ("find", "rfind", "count"):
            assert getattr(byte_search, name)(data, word, *limits) == getattr(data, name)(word, *limits)


def test_a_line_is_listed_once_however_often_it_holds_the_word():
    data = b"a cat, a cat\ndog\ncat"
    assert list(byte_search.lines_with(data, b"cat")) == [(0, 2, 13), (17, 17, 20)]
    assert list(byte_search.lines_with(data, b"cat", 3, 12)) == [(0, 9, 12)]
