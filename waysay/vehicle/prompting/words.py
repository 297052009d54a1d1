"""The few words that control a flight. Said on their own, they never go to the model."""

import re

HELP = "Give a command, or say: stop, resume, return, land, status, rules, withdraw NUMBER, quit."
STILL_ARMED = "The vehicle is still armed. It is now the pilot's to bring in."
_SPELLINGS = {
    "stop": ("stop", "hold", "hold position", "hover", "pause", "halt", "wait", "abort"),
    "resume": ("resume", "continue", "carry on"),
    "return": ("return", "home", "go home", "come home", "return home", "return to launch", "rtl", "rth"),
    "land": ("land", "land here"),
    "status": ("status",),
    "rules": ("rules", "list rules"),
    "help": ("help",),
    "quit": ("quit", "exit"),
    "yes": ("yes", "y"),
    "no": ("no", "n"),
}
_MEANINGS = {spelling: word for word, spellings in _SPELLINGS.items() for spelling in spellings}
_WITHDRAWAL = re.compile(r"(?:withdraw(?: rule)?|(?:cancel|remove|delete) rule) ?([0-9]*|all)")
#: A rule cannot be withdrawn by a loose description, and whoever tries should be told how it can.
_VAGUE = re.compile(r"(?:withdraw|cancel|remove|delete|drop|lift) (?:the|that|my|all) [\w ]*rules?()")
_QUOTED_WITHDRAWAL = re.compile("withdraw “(.+)”", re.DOTALL)


def control_word(line: str) -> str | None:
    """Return the control word that a line is. "Stop, stop now!" is one, and "stop at the bank" is not."""
    return _MEANINGS.get(" ".join(dict.fromkeys(_words(line))))


def withdrawal(line: str) -> str | None:
    """Return which rule a line withdraws: its number, its words, "all", or "" if it does not say."""
    words = " ".join(_words(line))
    match = _QUOTED_WITHDRAWAL.fullmatch(line) or _WITHDRAWAL.fullmatch(words) or _VAGUE.fullmatch(words)
    return match[1] if match else None


def _words(line: str) -> list[str]:
    return [word for word in re.findall(r"\w+", line.casefold()) if word not in ("now", "please")]
