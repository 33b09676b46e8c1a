"""The search of a log's text, against the plain way."""

from hypothesis import given
from hypothesis import strategies as st

from cutwise.log import search

WORDS = st.text('ab"', min_size=2, max_size=9).map(str.encode)


@given(st.lists(WORDS, min_size=1, max_size=3), st.lists(st.text('ab"', max_size=40), max_size=40))
def test_it_finds_each_line_with_a_mark_once(marks, texts):
    lines = [text.encode() + b"\n" for text in texts]
    text = b"".join(lines)
    expected = [line for line in lines if any(mark in line for mark in marks)]
    assert list(search.lines_with(marks, text + marks[0], len(text))) == expected


def test_a_mark_may_lie_across_two_pieces_or_end_the_text():
    for size in range(search._PIECE - 8, search._PIECE + 2):
        text = b"x" * size + b'\n"ann"'
        assert list(search.lines_with([b'"ann"'], text, len(text))) == [b'"ann"']
