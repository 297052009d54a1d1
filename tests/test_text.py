import pytest

from waysay._text import duration


@pytest.mark.parametrize(
    ("time_s", "words"),
    [(0.2, "0 s"), (59.6, "1 min"), (229, "3 min 49 s"), (3599.7, "1 h"), (7495, "2 h 5 min")],
)
def test_a_duration_is_rounded_before_it_is_split(time_s, words):
    assert duration(time_s) == words
