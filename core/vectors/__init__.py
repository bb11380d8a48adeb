"""Word vectors, and maps of them."""
