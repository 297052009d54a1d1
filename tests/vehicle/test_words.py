import pytest

from waysay.vehicle.prompting.words import control_word, withdrawal


@pytest.mark.parametrize("line", ["stop", " STOP!\r\n", "Stop, stop, stop now.", "please pause"])
def test_a_control_word_on_its_own_is_one(line):
    assert control_word(line) == "stop"


@pytest.mark.parametrize(
    "line", ["stop at the bank", "don't stop", "land at the park", "yes but not the park", ""]
)
def test_a_control_word_in_a_sentence_is_left_to_the_model(line):
    assert control_word(line) is None


@pytest.mark.parametrize(
    ("line", "which"),
    [("Withdraw 2", "2"), ("cancel rule 2", "2"), ("cancel the park rule", ""), ("remove the flag", None)],
)
def test_a_rule_is_withdrawn_only_by_its_number(line, which):
    assert withdrawal(line) == which
