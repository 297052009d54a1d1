"""Linear temporal logic over place names: read, print, say in English, progress and evaluate."""

from waysay.logic.formula import FALSE, START, TRUE, Formula, all_of, always, any_of, eventually, prop, until
from waysay.logic.lasso import Letter, holds
from waysay.logic.syntax import parse, parse_prefix

__all__ = [
    "FALSE",
    "START",
    "TRUE",
    "Formula",
    "Letter",
    "all_of",
    "always",
    "any_of",
    "eventually",
    "holds",
    "parse",
    "parse_prefix",
    "prop",
    "until",
]
