import random
from types import SimpleNamespace

import numpy as np
import pytest

from waysay.landmarks import Position
from waysay.speech.beam import Transcript, search
from waysay.speech.lexicon import Lexicon, words_of
from waysay.speech.names import Names
from waysay.speech.phrasing import KIND, NAME, NUMBER, UNKNOWN, Phrasing
from waysay.speech.rivals import only_orders, serious_rivals


@pytest.fixture
def phrasing(town):
    return Phrasing(Names(town, None))


def doubted(text):
    return [(word, 1) for word in words_of(text)]


def test_a_lexicon_agrees_with_adding_up_its_weights():
    rng = random.Random(0)
    words = {"".join(rng.choices("az9", k=rng.randint(1, 4))): rng.random() for _ in range(60)}
    lexicon = Lexicon(sorted(words), np.array([words[word] for word in sorted(words)]))
    total = sum(words.values())
    for letters in [*words, "", "b", "zzzzz"]:
        begun = sum(weight for word, weight in words.items() if word.startswith(letters))
        assert lexicon.chance(letters, whole=False) == pytest.approx(begun / total)
        assert lexicon.chance(letters, whole=True) == pytest.approx(words.get(letters, 0) / total)


def test_a_common_word_does_not_crowd_a_name_out_of_the_prompt(town):
    names = Names(town, None).like(doubted("tavern quick copy fine fair"))
    assert {"Kwik Kopy", "Fyne Fayre"} <= set(names)


@pytest.mark.parametrize(("lat", "name"), [(48, "Brown Bakery"), (48.03, "Braun Bakery")])
def test_of_two_names_that_sound_alike_the_nearer_is_favoured(town, lat, name):
    assert Names(town, Position(lat, 11)).like(doubted("brawn bakery"))[-1] == name


def test_words_are_cut_into_names_kinds_numbers_and_the_unknown(phrasing):
    units = phrasing.whole(words_of("Fly to Kwikkopy at 40 metres, then a gas station, then Zorblat")).units
    assert [(unit, letters) for unit, letters in units if unit.isupper()] == [
        (NAME, "kwikkopy"),
        (NUMBER, "40"),
        (KIND, "gasstation"),
        (UNKNOWN, "zorblat"),
    ]


@pytest.mark.parametrize(
    ("said", "misheard"),
    [
        ("fly to Pod", "light to Pod"),
        ("patrol Pod", "the troll Pod"),
        ("go to Fyne Fayre", "go to fine fair"),
        ("go to a fountain", "go to earth bantam"),
    ],
)
def test_a_command_is_likelier_than_what_it_sounds_like(phrasing, said, misheard):
    assert phrasing.whole(words_of(said)).score > phrasing.whole(words_of(misheard)).score + 3


def test_no_number_is_likelier_than_another(phrasing):
    assert len({phrasing.whole(words_of(f"go to Pod at {n} metres")).score for n in (15, 50, 150)}) == 1


@pytest.mark.parametrize(
    ("best", "rival", "behind", "is_serious"),
    [
        ("go to Pod and a bank", "go to Pod, not a bank", 4, True),
        ("go to Pod and a bank", "go to Pod, not a bank", 9, False),
        ("go to Pod", "go to Pod, but avoid Zorblat", 20, True),
        ("go to Pod", "avoid Zorblat and go to Pod", 20, True),
        ("go to Pod and a bank", "go to Pod, then a bank", 1, True),
        ("go to Pod, then a bank", "go to Pod and a bank", 1, False),
        ("go to Pod, but avoid a bank", "go to Pod, then avoid a bank", 1, False),
        ("go to Pod at 50 metres", "go to Pod at 15 metres", 1, True),
        ("go to Pod at 50 metres", "go to Pod at fifty meters", 1, False),
        ("go to Brown Bakery", "go to Braun Bakery", 1, True),
        ("go to a bank", "go to a park", 1, True),
        ("go to Kwik Kopy", "get to the Kwikkopy", 0, False),
    ],
)
def test_a_close_rival_is_serious_if_it_asks_for_more(phrasing, best, rival, behind, is_serious):
    transcripts = [Transcript(best), Transcript(rival, fit=-behind)]
    assert list(serious_rivals(transcripts, phrasing)) == transcripts[1:] * is_serious


@pytest.mark.parametrize(
    ("rest", "is_stricter"), [("go to the bank", True), ("come back", True), ("stay out of the park", False)]
)
def test_a_rivals_then_is_adopted_only_between_visits(rest, is_stricter):
    assert only_orders(f"Go to the cafe, then {rest}", f"Go to the cafe and {rest}") == is_stricter


def scripted(chances):
    """Return a decoder whose tokens are words, given the chance of what follows each start. "" is the end."""
    words = sorted({word for after in chances.values() for word in after} - {""})
    words += [f"junk{n}" for n in range(30)] + [""]

    def text(tokens):
        return " ".join(words[token] for token in tokens)

    def following(starts, guess):
        return [np.log([chances.get(text(start), {}).get(word, 1e-12) for word in words]) for start in starts]

    return SimpleNamespace(whisper=SimpleNamespace(end=len(words) - 1, text=text), following=following)


@pytest.mark.parametrize(("chance", "heard"), [(0.3, "visit Pod avoiding Zorblatquex"), (0.001, "visit Pod")])
def test_a_likely_avoidance_outlasts_the_cost_of_a_name_that_the_map_lacks(phrasing, chance, heard):
    decoder = scripted(
        {
            "": {"visit": 1},
            "visit": {"Pod": 1},
            "visit Pod": {"": 1 - chance, "avoiding": chance},
            "visit Pod avoiding": {"Zorblatquex": 0.01},
            "visit Pod avoiding Zorblatquex": {"": 1},
        }
    )
    assert search(decoder, phrasing, 10, bool)[0].text == heard


def test_a_run_of_dots_does_not_beat_words(phrasing):
    decoder = scripted({"": {".": 0.9, "Pod": 1e-4}, ".": {".": 1}, ". .": {"": 1}, "Pod": {"": 1}})
    assert search(decoder, phrasing, 10, bool)[0].text == "Pod"
