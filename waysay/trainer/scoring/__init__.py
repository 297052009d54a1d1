"""Scoring answers to labelled commands, whether Waysay's or another system's."""
