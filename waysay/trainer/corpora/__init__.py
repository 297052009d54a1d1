"""Labelled commands: read from a table as cases to score, and aligned into drafts to train on."""

from waysay.trainer.corpora.cases import Case, name_key, read_corpus, select

__all__ = ["Case", "name_key", "read_corpus", "select"]
