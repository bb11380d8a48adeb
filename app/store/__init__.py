"""What is kept: the catalogue, and the immutable files that it names."""
