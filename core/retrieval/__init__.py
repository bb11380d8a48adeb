"""Search: an inverted index, four rankings, and what the SVD of its matrix gives."""
