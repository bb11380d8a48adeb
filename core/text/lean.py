"""Kernels that allocate nothing, and so need not count references to their arrays."""

from wordprior.core.kernels import Function, _compiled


def lean_kernel(function: Function) -> Function:
    return _compiled(function, cache=True, _nrt=False)


def lean_inlined(function: Function) -> Function:
    return _compiled(function, forceinline=True, _nrt=False)
