"""What is known of the things that people look for: their other names, their sizes, and where they can be."""

import re
from dataclasses import dataclass

from waysay.errors import Impossible
from waysay.search.vision.colours import WORDS


@dataclass(frozen=True)
class Kind:
    """A kind of thing. `label` is its name in COCO, if it has one there."""

    label: str
    #: The longest side that it shows in a picture, from any direction.
    least_m: float
    usual_m: float
    most_m: float
    #: Whether it can be on roofs, and on water.
    roofs: bool = True
    water: bool = True


# The words for each kind. Those after the bar are narrower than the label, so a detector that knows only
# the label cannot be asked for them.
_KINDS = {
    Kind("person", 0.3, 1.2, 2.2): "people human someone somebody anyone anybody pedestrian | "
    "man men woman women child children kid boy girl hiker runner swimmer cyclist",
    Kind("car", 1.5, 4.3, 6, roofs=False, water=False): "automobile | taxi suv jeep sedan hatchback",
    Kind(
        "truck", 1.8, 6, 20, roofs=False, water=False
    ): "lorry lorries | van pickup ambulance tractor trailer caravan",
    Kind("bus", 2.2, 11, 19, roofs=False, water=False): "coach | minibus",
    Kind("train", 2.5, 25, 400, roofs=False, water=False): "| tram",
    Kind("bicycle", 0.6, 1.7, 2.5, roofs=False, water=False): "bike cycle pushbike |",
    Kind("motorcycle", 0.7, 2, 3, roofs=False, water=False): "motorbike | scooter moped",
    Kind("boat", 1, 5, 300, roofs=False): "| ship yacht sailboat dinghy ferry",
    Kind("kayak", 0.6, 3.5, 7, roofs=False): "| canoe",
    Kind("airplane", 2, 9, 80, roofs=False): "aeroplane plane aircraft |",
    Kind("dog", 0.2, 0.9, 1.6, roofs=False): "| puppy puppies",
    Kind("cat", 0.15, 0.5, 1, water=False): "| kitten",
    Kind("horse", 0.6, 2.2, 3, roofs=False, water=False): "| pony ponies",
    Kind("cow", 0.6, 2.2, 3, roofs=False, water=False): "cattle | calf calves",
    Kind("sheep", 0.4, 1.2, 1.8, roofs=False, water=False): "| lamb goat",
    Kind("bird", 0.08, 0.5, 2.5): "| duck swan goose geese",
    Kind("tent", 0.9, 2.5, 30, water=False): "|",
    Kind("bench", 0.5, 1.7, 4, water=False): "|",
    Kind("umbrella", 0.4, 1.2, 5): "parasol |",
    Kind("backpack", 0.2, 0.5, 1): "rucksack | bag",
    Kind("suitcase", 0.3, 0.7, 1.2): "luggage |",
    Kind("sports ball", 0.04, 0.22, 0.8): "ball | football basketball",
    Kind("drone", 0.1, 0.5, 2.5): "| quadcopter",
    Kind("bottle", 0.06, 0.25, 0.5): "|",
    Kind("cup", 0.05, 0.1, 0.2): "mug |",
    Kind("cell phone", 0.05, 0.15, 0.2): "phone smartphone |",
    Kind("key", 0.03, 0.07, 0.15): "| wallet",
}
_BY_WORD = {
    word: kind for kind, words in _KINDS.items() for word in [kind.label, *words.replace("|", "").split()]
}
_LABELS = {word: kind.label for kind, words in _KINDS.items() for word in words.partition("|")[0].split()}
#: Words that say nothing of how a thing looks, or only join a colour to it.
UNSEEN = {"a", "an", "the", "my", "our", "your", "his", "her", "their", "some", "any", "lost", "missing"}
UNSEEN |= {"stolen", "parked", "abandoned", "stray"}
_WITH_COLOURS = {"and", "in", "wearing", "dressed", "dark", "light", "bright", "pale", "coloured", "colored"}
#: What follows one of these is not the thing itself: "a man with a dog".
_AFTER_HEAD = {
    "in",
    "with",
    "on",
    "wearing",
    "dressed",
    "carrying",
    "holding",
    "riding",
    "walking",
    "that",
    "of",
}
#: A detector reads past these, and so would be sent after the very thing that was ruled out.
_UNREADABLE = re.compile(r"\b(not|non|without|except|than|or)\b|n['’]t\b|\b(with|has|wearing) no\b")
_MODELS = {"toy", "model", "miniature", "rc"}


@dataclass(frozen=True)
class Description:
    """A phrase taken apart. `kind` is None for a thing of which nothing is known."""

    words: tuple[str, ...]
    colours: tuple[str, ...]
    kind: Kind | None

    @property
    def labels(self) -> list[str]:
        """The class names that would mean the same, colours apart."""
        noise = {*self.colours, *_WITH_COLOURS} if self.colours else set()
        forms = _singulars(" ".join(word for word in self.words if word not in noise))
        return [*forms, *(_LABELS[form] for form in forms if form in _LABELS)]


def describe(phrase: str) -> Description:
    """Take a phrase such as "my red bikes" apart, or refuse one with a denial or a choice in it."""
    if _UNREADABLE.search(phrase.casefold()):
        raise Impossible(
            f"A detector cannot tell “{phrase}”. Say what the thing does look like, as in “a blue car”.",
            phrase=phrase,
        )
    words = [word for word in re.findall(r"\w+", phrase.casefold()) if word not in UNSEEN]
    # On its own, an orange is a fruit.
    colours = [word for word in words if word in WORDS] if len(words) > 1 else []
    end = next((index for index, word in enumerate(words) if index and word in _AFTER_HEAD), len(words))
    heads = [form for length in (2, 1) for form in _singulars(" ".join(words[:end][-length:]))]
    kind = next((_BY_WORD[head] for head in heads if head in _BY_WORD), None)
    return Description(tuple(words), tuple(colours), None if _MODELS.intersection(words) else kind)


def _singulars(noun: str) -> list[str]:
    return [noun, noun.removesuffix("s"), noun.removesuffix("es")]
