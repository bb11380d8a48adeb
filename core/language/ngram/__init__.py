"""Hierarchical Pitman-Yor n-gram models: count, seat, fit, fold into back-off form, and serve from a trie."""
