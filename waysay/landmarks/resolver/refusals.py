"""The resolver's two ways of saying no, each with what the user might have meant."""

from typing import Any

from waysay.errors import Ambiguous, NotFound
from waysay.landmarks.resolver.selection import Selection, describe_place

_WORTH_SUGGESTING = 0.5
_SUGGESTED, _ASKED_ABOUT, _SPELT_OUT = 3, 9, 4


def not_found(phrase: str, alike: Selection) -> NotFound:
    """Return the refusal for a phrase that fits nothing, given the places that are most like it."""
    candidates = _candidates(alike.keep(alike.scores >= _WORTH_SUGGESTING), _SUGGESTED)
    advice = "Check the name, or use a map that covers it."
    if candidates:
        advice = f"The closest is {candidates[0]['description']}. If you mean that, say its name."
    return NotFound(f'Nothing on this map fits "{phrase}". {advice}', phrase=phrase, candidates=candidates)


def ambiguous(phrase: str, rivals: Selection) -> Ambiguous:
    """Return the question to ask about distinct places that a phrase fits equally well."""
    candidates = _candidates(rivals, _ASKED_ABOUT)
    options = "; ".join(candidate["description"] for candidate in candidates[:_SPELT_OUT])
    more = f"; or {len(rivals) - _SPELT_OUT} more" if len(rivals) > _SPELT_OUT else ""
    message = f'"{phrase}" could be: {options}{more}. Say which.'
    return Ambiguous(message, phrase=phrase, candidates=candidates)


def _candidates(selection: Selection, limit: int) -> list[dict[str, Any]]:
    candidates = []
    for match in selection.matches(limit):
        place = match.place
        description = describe_place(place)
        if place.name and "addr:street" in place.tags:
            description += f" on {place.tags['addr:street']}"
        candidates.append(
            {"id": place.id, "name": place.name, "score": match.score, "description": description}
        )
    return candidates
