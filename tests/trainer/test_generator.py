import random
import re

import pytest

from waysay.errors import BadInput
from waysay.landmarks import load_map
from waysay.logic.patterns import Term
from waysay.nl2ltl import grammar
from waysay.nl2ltl.model import Model
from waysay.trainer.generator.batches import Batches
from waysay.trainer.generator.composer import Draft, compose
from waysay.trainer.generator.phrases import Phrases
from waysay.trainer.generator.rendering import render
from waysay.trainer.generator.templates import read_meaning, templates


@pytest.fixture(scope="module")
def phrases():
    return Phrases([load_map()])


def test_every_template_mentions_just_the_places_of_its_meaning():
    roles = ("goal", "rule", "head", "tail", "sentence", "search", "search_sentence", "displacement")
    for template in (t for role in roles for t in templates()[role]):
        terms = read_meaning(template.meaning, {}, 2)
        assert {term.pattern for term in terms} <= set(grammar.SIGNATURES), template
        if Term("refuse") not in terms:
            meant = {name for term in terms for place in term.places for name in place.propositions}
            said = set(
                re.findall(r"\{([a-l]|things?2?|offset|height|speed|distance2?|duration2?)\}", template.text)
            )
            assert meant - {"all", "this", "start"} == said, template


def test_generated_commands_hold_every_phrase_of_their_meaning_and_no_template_syntax(phrases):
    rng = random.Random(0)
    for _ in range(2000):
        draft = compose(rng)
        example = render(draft, phrases, rng)
        if draft.terms != (Term("refuse"),):
            assert not re.search(r"[{}|()]|\[\[|<\w+>", re.sub(r"\{[a-z]+\d+\}", "", draft.text)), draft
            assert not re.search(r"[\[\]]", example.text), example
            meant = {n.lower() for term in example.terms for place in term.places for n in place.propositions}
            assert meant - {"start"} == {
                example.text[start:end].lower() for start, end, _ in example.spans
            }, example


def test_commands_that_fit_no_batch_are_refused_and_not_drawn_for_ever(phrases):
    batches = Batches([Draft("? " * 500, (Term("refuse"),))], phrases, Model().tokenizer, 0.0)
    with pytest.raises(BadInput, match="too long"):
        next(batches.stream("0", 0))


def test_a_map_with_no_names_cannot_fill_the_blanks(tmp_path):
    nodes = (f'<node id="{n}" lat="48.0{n}" lon="11.0{n}"><tag k="amenity" v="cafe"/></node>' for n in (1, 2))
    (tmp_path / "field.osm").write_text(f'<osm version="0.6">{"".join(nodes)}</osm>')
    city = load_map(tmp_path / "field.osm")
    with pytest.raises(BadInput, match="has a name"):
        Phrases([city])


def test_a_resumed_stream_goes_on_with_the_same_batches(phrases):
    batches = Batches([], phrases, Model().tokenizer, 1.0)
    from_start = batches.stream("7", 0)
    third = [next(from_start) for _ in range(3)][-1]
    assert next(batches.stream("7", 2)) == third
    assert next(batches.stream("8", 2)) != third
