"""Sorting documents: into given labels, or into clusters found from the data."""
