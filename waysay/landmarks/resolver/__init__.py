"""What a phrase means on a map."""

from waysay.landmarks.resolver.resolver import Resolution, Resolver
from waysay.landmarks.resolver.selection import Match

__all__ = ["Match", "Resolution", "Resolver"]
