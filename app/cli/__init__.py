"""The `wordprior` command: a client of the HTTP API, with no logic of its own."""
