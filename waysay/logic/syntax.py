"""Reading formulas: Spot's infix syntax, and the prefix notation of the public corpora."""

import re
from collections.abc import Iterator

from waysay.errors import BadInput
from waysay.logic.formula import BINARY, FALSE, JUNCTIONS, TRUE, UNARY, Formula, combine, prop

MAX_LENGTH = 20_000
MAX_DEPTH = 150

_TOKEN = re.compile(
    r"""\s*(?: "(?P<quoted>(?:[^"\\]|\\.)*)"
    | (?P<symbol><->|<=>|->|=>|&&?|\|\|?|<>|\[\]|[()!~^]|[FGX]|[UWRM](?![A-Za-z_]))
    | (?P<word>\w+) | (?P<stray>\S) )""",
    re.VERBOSE | re.DOTALL,
)
# Spot reads `!Garden` as `!G arden`, which would turn an avoidance into next to nothing.
_QUOTED_OR_MISREAD = re.compile(
    r""""(?:[^"\\]|\\.)*"|(?:[!~]|\b[FGX]+\s)[\s(]*([FGX][a-z]{3}\w*)""", re.DOTALL
)
_SPELLINGS = {"<=>": "<->", "=>": "->", "&&": "&", "||": "|", "<>": "F", "[]": "G", "~": "!", "xor": "^"}
_CONSTANTS = {"1": TRUE, "true": TRUE, "0": FALSE, "false": FALSE}
# Spot's precedences. Implications and the temporal operators group to the right.
_BINDING = {"->": 1, "<->": 1, "|": 2, "^": 3, "&": 4, "U": 5, "W": 5, "R": 5, "M": 5}
_TIGHTEST = 6


def parse(text: str) -> Formula:
    """Read an infix formula. A proposition is a double-quoted phrase or a bare word."""
    if len(text) > MAX_LENGTH:
        raise BadInput(f"A formula may have at most {MAX_LENGTH:,} characters.")
    if word := next(filter(None, _QUOTED_OR_MISREAD.findall(text)), None):
        raise BadInput(
            f'In the formula, write "{word}" in quotes if it is a place, or else {word[0]} {word[1:]}.'
        )
    tokens = list(_tokens(text))[::-1]
    formula = _expression(tokens, 0, 0)
    if tokens:
        raise BadInput(f"The formula has a stray {tokens[-1]}. Put a place's name in double quotes.")
    return formula


def _tokens(text: str) -> Iterator[str | Formula]:
    for match in _TOKEN.finditer(text):
        token = match[match.lastgroup or 0]
        if match.lastgroup == "quoted":
            yield prop(re.sub(r"\\(.)", r"\1", token, flags=re.DOTALL))
        elif match.lastgroup == "word" and token not in _SPELLINGS:
            yield _CONSTANTS.get(token.lower()) or prop(token)
        else:
            yield _SPELLINGS.get(token, token)


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise BadInput(f"A formula may nest at most {MAX_DEPTH} deep.")


def _expression(tokens: list[str | Formula], binding: int, depth: int) -> Formula:
    _check_depth(depth)
    if not tokens:
        raise BadInput("The formula ends where a place should be.")
    token = tokens.pop()
    if isinstance(token, Formula):
        left = token
    elif token in UNARY:
        left = Formula(token, (_expression(tokens, _TIGHTEST, depth + 1),))
    elif token == "(":
        left = _expression(tokens, 0, depth + 1)
        if not tokens or tokens.pop() != ")":
            raise BadInput("The formula has a bracket that is not closed, or a name that needs quotes.")
    else:
        raise BadInput(f"The formula has {token} where a place should be.")
    while tokens and isinstance(op := tokens[-1], str) and _BINDING.get(op, -1) >= binding:
        tokens.pop()
        depth += op not in JUNCTIONS
        right = _expression(tokens, _BINDING[op] + (op not in BINARY), depth + 1)
        left = ~combine("<->", (left, right)) if op == "^" else combine(op, (left, right))
        _check_depth(left.depth)  # A formula also deepens to the left, where `depth` does not see it.
    return left


def parse_prefix(text: str) -> Formula:
    """Read space-separated prefix notation, in which `i` is implication and `e` is equivalence."""
    tokens = text.split()[::-1]

    def operand(depth: int) -> Formula:
        _check_depth(depth)
        if not tokens:
            raise BadInput(f"The prefix formula {text!r} ends too soon.")
        token = tokens.pop()
        op = {"i": "->", "e": "<->"}.get(token, token)
        arity = 1 if op in UNARY else 2 if op in BINARY + JUNCTIONS else 0
        return combine(op, [operand(depth + 1) for _ in range(arity)]) if arity else prop(token)

    formula = operand(0)
    if tokens:
        raise BadInput(f"The prefix formula {text!r} has {tokens[-1]!r} left over.")
    return formula
