"""Language models, and the verbs that serve any of them."""
