"""Learning from descriptions of routes, with no formulas, after Patel, Pavlick and Tellex (RSS 2020)."""
