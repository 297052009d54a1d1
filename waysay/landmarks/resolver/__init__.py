"""What a phrase means on a map.

`resolver` takes a phrase through these stages:

1. `grammar` takes off "every" and "another", and cuts the rest at "near", "north of" and the like.
2. `rules` finds the places that account for every word of each piece.
3. `relations` puts the pieces together, by `geometry`.
4. `ranker` weighs the words left over, if the rules found no place that accounts for all.
5. `selection` holds the answer, and words it as a readback or a refusal.

`spans` scores the parser's rival phrases by the same stages. They all draw on `words`, on the table of
`kinds`, on a map's `index` and on the sentence `encoder`.
"""

from waysay.landmarks.resolver.resolver import Resolution, Resolver
from waysay.landmarks.resolver.selection import Match

__all__ = ["Match", "Resolution", "Resolver"]
