"""Training in the background: the job table, and the processes that work through it."""
