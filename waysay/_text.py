"""Making text from a map, a file or a user safe to show."""

import unicodedata

# Controls, surrogates, unassigned code points, and the separators of lines and paragraphs.
_UNSAFE = ("Cc", "Cs", "Cn", "Zl", "Zp")


def without_controls(text: str) -> str:
    """Put a space for each character that XML cannot hold, or that could move a terminal's cursor."""
    return "".join(" " if unicodedata.category(each) in _UNSAFE else each for each in text)


def well_formed(text: str) -> str:
    """Put "?" for half an emoji from JSON, or a stray byte from an argument, which no tokenizer takes."""
    return text.encode(errors="replace").decode()


def printable(text: str) -> str:
    """Return text without controls, and with single spaces between its words."""
    return " ".join(without_controls(text).split())
