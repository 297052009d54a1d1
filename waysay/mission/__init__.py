"""The pipeline: a command becomes a formula, then places, then a checked route."""

from waysay.mission.api import ground, plan, translate
from waysay.mission.grounding import Grounding
from waysay.mission.plans import Plan
from waysay.mission.session import Session

__all__ = ["Grounding", "Plan", "Session", "ground", "plan", "translate"]
