import pytest

from waysay.quantities import read_quantity


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("30m", "length", 30),
        ("100 Feet", "length", 30.48),
        ("a hundred and fifty metres", "length", 150),
        ("twenty-five meters", "length", 25),
        ("1,000 ft", "length", 304.8),
        ("1,000ft", "length", 304.8),
        ("1,5 km", "length", 1500),
        ("50-metre", "length", 50),
        ("half a minute", "duration", 30),
        ("a minute and a half", "duration", 90),
        ("thirty seconds", "duration", 30),
        ("twenty second", "duration", 20),
        ("five metres a second", "speed", 5),
        ("two point five m/s", "speed", 2.5),
        ("36 km/h", "speed", 10),
        ("10 knots", "speed", 5.1444),
        ("40", "number", 40),
    ],
)
def test_amounts_are_read_in_si_units(text, kind, value):
    quantity = read_quantity(text)
    assert (quantity.kind, quantity.value) == (kind, pytest.approx(value, rel=1e-4))


@pytest.mark.parametrize("text", ["", "high", "-5 m", "30 floors", "20 to 30 m", "one fifty metres", "1e9 m"])
def test_anything_else_is_not_guessed_at(text):
    assert read_quantity(text) is None
