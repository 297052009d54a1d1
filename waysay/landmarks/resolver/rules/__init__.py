"""The places that account for every word of a phrase that holds no relation.

`spelling` links each said word to the map's words, and `phrase` lays the map's texts against them. The
phrase is then read `by_name`, `by_tags` and, failing those, `by_meaning`. `finder` takes the best reading,
and `namesakes` tells the branches of a chain from rivals.
"""
