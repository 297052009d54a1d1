"""A route as mission items, a fence and mission files. Nothing here needs a link."""
