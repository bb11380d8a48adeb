"""The commands, a file per capability."""
