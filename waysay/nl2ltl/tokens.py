"""A command as the two encoders see it: first word by word, then with each marked span as one slot."""

from collections.abc import Sequence
from dataclasses import dataclass

from tokenizers import Tokenizer

from waysay.errors import NotUnderstood
from waysay.quantities import read_quantity

MAX_TOKENS = 512
MAX_SLOTS = 20
#: What a span can be. A thing is an object to search for. Add only at the end: models store the indexes.
SPANS = ("place", "quantity", "unsupported", "thing")
#: What the tagger says of each word. A span's first word has a tag of its own, so spans can touch.
TAGS = ("other", *(prefix + span for span in SPANS for prefix in ("", "+")))
#: The word whose embedding stands in for a slot of each kind.
_STAND_INS = {"place": "place", "length": "metres", "duration": "minutes", "speed": "mph", "number": "40"}


@dataclass(frozen=True)
class Span:
    """Words `start` to `end`, exclusive, which are one of `SPANS`."""

    start: int
    end: int
    tag: str


@dataclass(frozen=True)
class Slot:
    """A phrase that the decoder can point at: a "place", a "thing", or a kind of `Quantity`."""

    phrase: str
    kind: str


@dataclass(frozen=True)
class Masked:
    """A command with its spans as slots. `marks` is 0, or 1 + the index of the token's slot."""

    ids: tuple[int, ...]
    marks: tuple[int, ...]
    slots: tuple[Slot, ...]


class Words:
    """A command cut into words, and those into the encoder's tokens."""

    def __init__(self, text: str, tokenizer: Tokenizer):
        encoding = tokenizer.encode(text)
        self.text, self._tokenizer = text, tokenizer
        self.ids: list[int] = encoding.ids
        owners, offsets = encoding.word_ids, encoding.offsets
        #: The index of each word's first token.
        self.firsts = [i for i, word in enumerate(owners) if word is not None and word != owners[i - 1]]
        self._edges = [*self.firsts, len(self.ids) - 1]
        #: Where each word starts and ends in the text.
        self.bounds = [
            (offsets[a][0], offsets[b - 1][1]) for a, b in zip(self.firsts, self._edges[1:], strict=True)
        ]
        #: 1 where a token starts with a capital, which the encoder's vocabulary does not show.
        cased = "" if text.isupper() else text
        self.capitals = [int(cased[start:end][:1].isupper()) for start, end in offsets]

    def __len__(self) -> int:
        return len(self.firsts)

    def phrase(self, span: Span) -> str:
        """Return a span's text, without a bracket that closes its clause."""
        text = self.text[self.bounds[span.start][0] : self.bounds[span.end - 1][1]]
        return " ".join((text if "(" in text else text.removesuffix(")")).split()) or text

    def has_short_form(self, spans: Sequence[Span]) -> bool:
        """Tell whether one place's phrase could be a short form of another's."""
        return bool(self._full_forms(spans))

    def _full_forms(self, spans: Sequence[Span]) -> dict[str, str]:
        """Return, for each phrase whose words all lie in just one longer phrase, that one."""
        phrases = {self.phrase(span).casefold(): self.phrase(span) for span in spans if span.tag == "place"}
        longer = {
            short: [phrases[full] for full in phrases if set(short.split()) < set(full.split())]
            for short in phrases
        }
        return {short: fulls[0] for short, fulls in longer.items() if len(fulls) == 1}

    def mask(self, spans: Sequence[Span], *, short_forms: bool = False) -> Masked:
        """Put a slot in place of each span. A repeated phrase is one slot, as is a short form if asked."""
        full_forms = self._full_forms(spans) if short_forms else {}
        ids: list[int] = []
        marks: list[int] = []
        slots: dict[str, Slot] = {}
        done = 0
        for span in spans:
            phrase, kind = self.phrase(span), span.tag
            phrase = full_forms.get(phrase.casefold(), phrase)
            if kind == "quantity":
                if not (quantity := read_quantity(phrase)):
                    raise NotUnderstood(f"Cannot read “{phrase}” as an amount. Give a number and its unit.")
                kind = quantity.kind
            slots.setdefault(phrase.casefold(), Slot(phrase, kind))
            between = self.ids[done : self._edges[span.start]]
            done = self._edges[span.end]
            # A thing keeps its words, since "bikes" asks for more than "bike" does.
            own = self.ids[self._edges[span.start] : done]
            slot = own if kind == "thing" else self._tokenizer.encode(_STAND_INS[kind]).ids[1:2]
            ids += between + slot
            marks += [0] * len(between) + [1 + list(slots).index(phrase.casefold())] * len(slot)
        if len(slots) > MAX_SLOTS:
            raise NotUnderstood("The command names too many places. Split it into commands of 12 or fewer.")
        rest = self.ids[done:]
        return Masked((*ids, *rest), (*marks, *[0] * len(rest)), tuple(slots.values()))
