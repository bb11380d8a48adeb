"""The errors that `core` raises on purpose. Their messages are shown to users."""


class InputError(ValueError):
    """The caller's text, file or options cannot be used. The message names the cause and the remedy."""


class MalformedModelError(InputError):
    """A stored model breaks an invariant that its kernels rely on."""
