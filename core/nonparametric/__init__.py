"""Priors under which a model grows with its data."""
