"""LANES floats that a kernel holds in vector registers, and works on at once with `+`, `*` and `/`.

A row of a few dozen states or tags is too short for the compiler's own vectorizer, whose loops spend longer setting up
than working, and keep running sums in memory. Lanes exist only inside kernels.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from wordprior.core.kernels import lean_inlined

LANES = 32
_CACHE_LINE = 64

Lanes = Any
_INDEX = ir.IntType(32)


class _LanesType(numba.types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


def _model(manager: Any, lanes: _LanesType) -> Any:
    return models.PrimitiveModel(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES))


register_model(_LanesType)(_model)


def _repeat(builder: Any, value: Any) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, LANES)(ir.Undefined), value, _INDEX(0))
    return builder.shuffle_vector(single, single, ir.VectorType(_INDEX, LANES)(None))


def _call(builder: Any, name: str, result: Any, *arguments: Any, **options: object) -> Any:
    shape = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), arguments, **options)


def _mask(builder: Any, count: Any) -> Any:
    numbers = ir.VectorType(_INDEX, LANES)(list(range(LANES)))
    return builder.icmp_signed("<", numbers, _repeat(builder, builder.trunc(count, _INDEX)))


def _access(context: Any, builder: Any, signature: Any, arguments: Any) -> tuple[str, Any, Any, Any]:
    """For (array, at, count): LLVM's name for the types, and the address, its alignment and the mask of the lanes."""
    array = signature.args[0]
    at, count = (context.cast(builder, arguments[place], signature.args[place], numba.int64) for place in (1, 2))
    address = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [at])
    return f"v{LANES}f{array.dtype.bitwidth}.p0", address, _INDEX(array.dtype.bitwidth // 8), _mask(builder, count)


def _load(_: Any, array: Any, at: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        types, *place = _access(context, builder, signature, arguments)
        vector = context.get_value_type(signature.return_type)
        return _call(builder, f"llvm.masked.load.{types}", vector, *place, vector(None))

    return (_LanesType(array.dtype)(array, at, count), generate) if array.layout == "C" else None


def _store(_: Any, array: Any, at: Any, count: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        types, *place = _access(context, builder, signature, arguments)
        _call(builder, f"llvm.masked.store.{types}", ir.VoidType(), arguments[3], *place)
        return context.get_dummy_value()

    return (numba.void(array, at, count, _LanesType(array.dtype)), generate) if array.layout == "C" else None


def _spread(_: Any, value: Any) -> Any:
    return _LanesType(value)(value), lambda context, builder, signature, arguments: _repeat(builder, arguments[0])


def _larger(_: Any, one: Any, other: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return one(one, other), generate


def _summed(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number, name = arguments[0].type.element, f"llvm.vector.reduce.fadd.v{LANES}f{lanes.dtype.bitwidth}"
        return _call(builder, name, number, number(-0.0), arguments[0], fastmath=("reassoc",))

    return lanes.dtype(lanes), generate


def _largest(_: Any, lanes: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number, name = arguments[0].type.element, f"llvm.vector.reduce.fmax.v{LANES}f{lanes.dtype.bitwidth}"
        mask = _mask(builder, context.cast(builder, arguments[1], count, numba.int64))
        counted = builder.select(mask, arguments[0], _repeat(builder, number(-np.inf)))
        return _call(builder, name, number, counted, fastmath=("nnan",))

    return lanes.dtype(lanes, count), generate


def _root(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, f"llvm.sqrt.v{LANES}f{lanes.dtype.bitwidth}", arguments[0].type, arguments[0])

    return lanes(lanes), generate


def _define(operation: Any, instruction: str) -> None:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=("contract",))

    type_callable(operation)(lambda _: lambda one, other: one if isinstance(one, _LanesType) and one == other else None)
    lower_builtin(operation, _LanesType, _LanesType)(generate)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

load: Callable[[NDArray[Any], Any, Any], Lanes] = intrinsic(_load)
"""`array.flat[at:at + count]`, cut to LANES or filled up with zeros."""
store: Callable[[NDArray[Any], Any, Any, Lanes], None] = intrinsic(_store)
"""Writes the first `count` lanes to `array.flat[at:]`."""
spread: Callable[[Any], Lanes] = intrinsic(_spread)
"""One float in every lane."""
larger: Callable[[Lanes, Lanes], Lanes] = intrinsic(_larger)
"""The maximum, lane by lane."""
root: Callable[[Lanes], Lanes] = intrinsic(_root)
"""The square root, lane by lane."""
summed: Callable[[Lanes], float] = intrinsic(_summed)
"""The sum of the lanes."""
largest: Callable[[Lanes, Any], float] = intrinsic(_largest)
"""The maximum of the first `count` lanes."""


@lean_inlined
def maximum(array: NDArray[Any], start: int, end: int) -> float:
    """Of `array.flat[start:end]`. The compiler does not vectorize a plain loop for this."""
    highest = -np.inf
    for at in range(start, end, LANES):
        highest = max(highest, largest(load(array, at, end - at), end - at))
    return highest


def aligned(array: NDArray[Any]) -> NDArray[Any]:
    """A copy that begins a cache line, since a load across two lines takes twice as long."""
    room = np.empty(array.nbytes + _CACHE_LINE, np.uint8)
    copy = room[-room.ctypes.data % _CACHE_LINE :][: array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy
