"""Making text from a map, a file or a user safe to show, and times easy to read."""

import unicodedata

# Controls, surrogates, unassigned code points, and the separators of lines and paragraphs.
_UNSAFE = ("Cc", "Cs", "Cn", "Zl", "Zp")


def without_controls(text: str) -> str:
    """Put a space for each character that XML cannot hold, or that could move a terminal's cursor."""
    return "".join(" " if unicodedata.category(each) in _UNSAFE else each for each in text)


def well_formed(text: str) -> str:
    """Put "?" for half an emoji from JSON, or a stray byte from an argument, which no tokenizer takes.

    Accents are joined to their letters, or one at the end of a phrase would be cut off.
    """
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode())


def printable(text: str) -> str:
    """Return text without controls, and with single spaces between its words."""
    return " ".join(without_controls(text).split())


def duration(time_s: float) -> str:
    """Return a time as "40 s", "3 min 49 s", "20 min" or, to the nearest minute, "2 h 5 min"."""
    minutes, seconds = divmod(round(time_s), 60)
    if minutes >= 60:
        minutes, seconds = round(time_s / 60), 0
    amounts = zip((*divmod(minutes, 60), seconds), ("h", "min", "s"), strict=True)
    return " ".join(f"{amount} {unit}" for amount, unit in amounts if amount) or "0 s"
