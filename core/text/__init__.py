"""Strings, tokenizers and vocabularies."""
