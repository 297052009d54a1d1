"""The shipped model, on wording that users will rely on."""

import json
import shutil

import pytest

import waysay
from waysay.logic import parse
from waysay.nl2ltl import Parser, Sought
from waysay.nl2ltl.model import SHIPPED


@pytest.mark.parametrize(
    ("command", "formula"),
    [
        (
            "fly to the medicine store, then the cathedral, but keep away from the park",
            'F("medicine store" & F cathedral) & G !park',
        ),
        ("go to the bookstore, avoiding Faunce House", 'F bookstore & G !"Faunce House"'),
        ("go to a and b", "F a & F b"),
        ("Could you fly to the Holiday Inn?", 'F "Holiday Inn"'),
        ("Avoid the night club on the way to the bar.", 'G !"night club" & F bar'),
        ("GO TO THE BANK AND AVOID THE PARK", "F BANK & G !PARK"),
        ("go to the bank via the pharmacy", "F(pharmacy & F bank)"),
        ("before the bank, stop at the pharmacy", "F(pharmacy & F bank)"),
        ("go to the bank or the library", "F(bank | library)"),
        ("the bank, then the library, and not the library before the bank", "(!library U bank) & F library"),
        ("patrol the library and the museum", "G F library & G F museum"),
        ("don't fly over the school", "G !school"),
        ("go round the school", "G !school"),
        ("stay out of the park until you reach the bank", "!park U bank"),
        ("once you have been to the bank, avoid the park", "G(bank -> X G !park)"),
        ("whenever you reach the bank, go to the depot later", "G(bank -> F depot)"),
        ("whenever you reach the bank, go to the depot next", "G(bank -> X depot)"),
        ("follow Thayer Street to the bookstore", '"Thayer Street" U bookstore'),
        ("stay inside the park", "G park"),
        ("go to the bank and come back", "F(bank & F start)"),
        ("go to the bank, no, the library", "F library"),
        ("go to the cafe next to the library", 'F "cafe next to the library"'),
        ("go to the museum the park is closed so dont fly over it", "F museum & G !park"),
        ("go to Stop & Shop then Go Fish", 'F("Stop & Shop" & F "Go Fish")'),
        ("fly 200 m east", 'F "200 m east"'),
        ("fly 50 m north of the cathedral", 'F "50 m north of the cathedral"'),
        ("go to the bank and never go to the bank", "F bank & G !bank"),
        ("go to the fire museum, avoid schools. No churches.", 'F "fire museum" & G !schools & G !churches'),
        ("go to the museum, keep out of the park, same goes for the pier", "F museum & G !park & G !pier"),
        ("go to the museum, watch out for the power lines", 'F museum & G !"power lines"'),
        ("go to the barn (not through the orchard)", "F barn & G !orchard"),
        ("go to the market then RTL", "F(market & F start)"),
        ("will you go to the cathedral", "F cathedral"),
    ],
)
def test_command_gives_its_formula(command, formula):
    assert set(waysay.translate(command).clauses) == set(parse(formula).clauses)


def test_clauses_and_modifiers_combine():
    reading = Parser().parse(
        "fly to the bank at 30 metres, then the museum or the gallery, "
        "stay 50 m from the school and come back"
    )
    assert reading.formula == parse("F(bank & F((museum | gallery) & F start)) & G !school")
    assert reading.settings == {"height_m": 30, "keep_away_m": {"school": 50}}


def test_a_speed_limit_is_not_a_speed():
    assert Parser().parse("go to the pier, stay under 5 m/s").settings == {"limit_mps": 5}
    assert Parser().parse("go to the pier at 5 m/s").settings == {"speed_mps": 5}
    assert Parser().parse("never go faster than 5 m/s").is_rule


@pytest.mark.parametrize(
    "rest",
    ["stay north of Eastern Avenue", "avoid all parks except Patterson Park", "stay within 500 m of the pad"],
)
def test_what_the_logic_cannot_say_is_refused(rest):
    with pytest.raises(waysay.NotUnderstood):
        waysay.translate(f"go to the museum, {rest}")


def test_there_is_the_place_just_named():
    assert Parser().parse("go to the pier and wait there for two minutes").wait_s == {"pier": 120}


def test_twelve_places_keep_their_order():
    stops = ["bank", "pier", "museum", "zoo", "library", "bakery"]
    stops += ["stadium", "hotel", "marina", "chapel", "clinic", "cinema"]
    assert waysay.translate("go to the " + ", then the ".join(stops)).propositions == tuple(stops)


@pytest.mark.parametrize(
    "command",
    [
        "",
        " \t",
        "qwfp zxcv arst",
        "how far is the bank?",
        "gehe zur Apotheke",
        "\ud800",
        "go to the bank " * 200,
    ],
)
def test_what_is_not_a_command_is_refused(command):
    with pytest.raises(waysay.NotUnderstood):
        waysay.translate(command)


def test_words_that_cannot_be_obeyed_are_named():
    with pytest.raises(waysay.NotUnderstood, match="obey “drop the package”"):
        waysay.translate("fly to the bank and drop the package")


def test_two_heights_are_refused_rather_than_one_dropped():
    with pytest.raises(waysay.NotUnderstood):
        waysay.translate("fly to the bank at 30 metres, then to the museum at 60 metres")


def test_a_folder_that_is_not_a_usable_model_is_named(tmp_path):
    with pytest.raises(waysay.BadInput, match="not a model"):
        Parser(tmp_path)
    shutil.copy(SHIPPED / "model.json", tmp_path)
    with pytest.raises(waysay.BadInput, match="damaged"):
        Parser(tmp_path)
    (tmp_path / "model.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(waysay.BadInput, match="newer"):
        Parser(tmp_path)


def test_a_bare_number_takes_the_unit_of_its_like():
    reading = Parser().parse("go to the pier, keeping 100 feet from the school and 50 from the bank")
    assert reading.keep_away_m == pytest.approx({"school": 30.48, "bank": 15.24})


def test_a_search_has_its_count_and_hints_apart_from_its_avoidances():
    reading = Parser().parse(
        "find two bikes, in the park or by the station, not in the car park, and don't fly over the school"
    )
    assert reading.sought == (Sought("bikes", 2, ("park",), ("station",), ("car park",)),)
    assert reading.formula == parse("G !school")


def test_an_accent_that_is_a_character_of_its_own_stays_on_its_letter():
    assert Parser().parse("go to the cafe\u0301").phrases == ("caf\u00e9",)
