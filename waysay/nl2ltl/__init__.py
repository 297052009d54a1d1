"""The copy model at run time: from a command to LTL over its own phrases."""

from waysay.nl2ltl.parser import Parser
from waysay.nl2ltl.reading import Reading
from waysay.nl2ltl.sought import Sought

__all__ = ["Parser", "Reading", "Sought"]
