"""A log-linear language model, whose softmax is factored through a tree of word classes."""
