"""Seeing: frames, a detector on transformers, and boxes placed on the ground. It needs the `vision` extra."""
