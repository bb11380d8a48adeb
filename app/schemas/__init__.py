"""Request and reply shapes, a file per capability."""
