"""Hidden Markov models and taggers, and the trellis that serves them all."""
