import json
import random

import pytest

from waysay.errors import Ambiguous, NotFound
from waysay.landmarks import load_map
from waysay.landmarks.resolver import Resolver


@pytest.mark.parametrize(
    ("phrase", "name"),
    [
        ("st annes church", "Saint Anne's Church"),
        ("St. Anne", "Saint Anne's Church"),
        ("Thayer St", "Thayer Street"),
        ("kahvila strom", "Kahvila Ström"),
        ("Ζέφυρος", "Ζέφυρος"),
        ("zefyros", "Ζέφυρος"),
        ("Nyby Cathedral", "Domkirke"),
        ("Hay Reading Room", "Rockefeller Library"),
        ("Rockefeller", "Rockefeller Library"),
        ("rockafella library", "Rockefeller Library"),
        ("Tai Pan pharmacy", "Taipan Pharmacy"),
        ("wall greens", "Walgreens"),
        ("blueheron", "Blue Heron Café"),
        ("El Arado restaurant", "El Arado"),
        ("M&S", "Marks & Spencer"),
        ("stop and shop", "Stop & Shop"),
        ("block one", "Block 1"),
        ("block twelve", "Block 12"),
        ("12 Main St", "Starbucks"),
        ("Elmwood", "Elmwood Park"),
        ("Elmwood bus stop", "Elmwood"),
    ],
)
def test_a_name_is_found_however_it_is_said(names, phrase, name):
    assert names(phrase) == [name]


@pytest.mark.parametrize(
    "phrase",
    [
        *("Foo Pharmacy", "sunrise pharmacy", "Block 7", "14 Main St", "Thayer Avenue", "St John"),
        *("Elmwood Park Hotel", "Faunce Pharmacy", "Burger King", "hilton hotel", "", "?!", "word " * 40),
    ],
)
def test_a_look_alike_is_not_found(town, phrase):
    with pytest.raises(NotFound) as refusal:
        town.resolve(phrase)
    assert refusal.value.phrase == phrase


@pytest.mark.parametrize(
    "phrase",
    [
        "Rockefeller Library avoiding the park",
        "Blue Heron Cafe dodging parks",
        "Walgreens Montien",
        "Boots then",
    ],
)
def test_a_phrase_that_swallowed_more_of_the_command_is_refused(town, phrase):
    with pytest.raises(NotFound):
        town.resolve(phrase)


def test_a_word_that_is_passed_over_is_said_to_be(town):
    assert town.resolve("John D. Rockefeller Library").description.startswith(
        "Rockefeller Library (library) (ign"
    )


def test_a_chain_is_every_branch(names):
    assert names("starbucks") == ["Starbucks", "Starbucks", "Starbucks Coffee"]


def test_a_near_tie_is_a_question_that_the_user_can_answer(town, names):
    with pytest.raises(Ambiguous) as question:
        town.resolve("Faunce")
    candidates = {each["name"]: each["id"] for each in question.value.candidates}
    assert set(candidates) == {"Faunce Hall", "Faunce Tower"}
    assert names("Faunce", chosen=[candidates["Faunce Tower"]]) == ["Faunce Tower"]
    spot = town.resolve("north of Faunce", chosen=[candidates["Faunce Tower"]])
    assert spot.description == "north of Faunce Tower (building)"


def test_a_near_tie_to_avoid_is_every_candidate(names):
    assert names("Faunce", avoided=True) == ["Faunce Hall", "Faunce Tower"]
    assert names("Elmwood", avoided=True) == ["Elmwood", "Elmwood Park"]


def test_rank_answers_even_what_resolve_refuses(town):
    ranked = town.rank("a quiet room full of novels", 3)
    assert ranked[0].place.name == "Rockefeller Library"
    assert [match.score for match in ranked] == sorted((match.score for match in ranked), reverse=True)


def test_fit_prefers_a_whole_phrase_to_a_fragment_or_an_overrun(town):
    for whole, *worse in [
        ("blue heron cafe", "blue heron", "blue heron cafe then", "to blue heron cafe"),
        ("stop and shop", "stop and", "stop and shop and the park"),
        ("cafe next to the library", "cafe next to", "cafe the library"),
        ("park", "park but keep", "park walgreens"),
    ]:
        best, *others = town.fit([whole, *worse])
        assert 0.9 <= best <= 1
        assert all(0 <= other < best - 0.05 for other in others)


def test_tags_tell_like_names_apart_on_a_map_with_no_coordinates(tmp_path):
    stop = {"highway": "bus_stop", "operator": "Metro Lines"}
    landmarks = {
        "Oak St @ Pine St": stop,
        "Pine St @ Oak St": stop,
        "Gull": {"amenity": "restaurant", "cuisine": "thai", "addr:street": "Oak Street"},
        "Tern": {"amenity": "restaurant", "cuisine": "thai", "addr:street": "Pine Street"},
        "Kestrel": {"tourism": "hotel", "operator": "Kestrel"},
    }
    (tmp_path / "list.json").write_text(json.dumps(landmarks))
    resolver = Resolver(load_map(tmp_path / "list.json"))
    for phrase, name in {
        "Metro Lines operated Pine Street at Oak Street bus stop": "Pine St @ Oak St",
        "Thai restaurant on Pine Street": "Tern",
        "Kestrel operated Kestrel hotel": "Kestrel",
        "4-star hotel": "Kestrel",
    }.items():
        assert [match.place.name for match in resolver.resolve(phrase).matches] == [name]
    with pytest.raises(NotFound, match="no coordinates"):
        resolver.resolve("200 m east")


def test_every_branch_of_a_name_on_a_real_map_is_avoided(helsinki):
    places = [place for place in helsinki.city.places if place.name]
    for name in random.Random(0).sample(sorted({place.name for place in places}), 200):
        avoided = {match.place for match in helsinki.resolve(name, avoided=True).matches}
        assert {place for place in places if place.name == name} <= avoided, name


def test_any_text_is_resolved_or_refused(helsinki):
    rng = random.Random(0)
    words = "the of on and or near between north 200 m nearest every another cafe park Kamppi 12 ( , é 彩 ."
    words += " Next FARTHEST within corner area ſouth \udcff"
    for _ in range(200):
        phrase = " ".join(rng.choices(words.split(), k=rng.randint(1, 7)))
        assert 0 <= helsinki.fit([phrase])[0] <= 1
        try:
            resolution = helsinki.resolve(phrase, avoided=rng.random() < 0.5)
        except (NotFound, Ambiguous) as refusal:
            assert refusal.phrase == phrase
        else:
            assert resolution.matches and resolution.description
