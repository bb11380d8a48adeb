"""The API, a file per capability. A route validates, calls `core` or the store, and returns."""
