"""Mixtures of language models and caches."""
