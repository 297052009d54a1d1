"""The operator's lines, from a terminal or the console, carried out one after another."""
