"""Searches a cache line in one vector comparison, which leaves the CPU no branch to guess."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from wordprior.core.arrays import Int32s

LANES = 16


def _first_lane(_: Any, array: Any, index: Any, low: Any, span: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view, vector = context.make_array(array)(context, builder, arguments[0]), ir.VectorType(cgutils.int32_t, LANES)
        row = context.cast(builder, arguments[1], index, numba.intp)
        offset = builder.mul(row, builder.extract_value(view.strides, 0))
        address = builder.gep(builder.bitcast(view.data, cgutils.voidptr_t), [offset])
        values = builder.load(builder.bitcast(address, vector.as_pointer()), typ=vector, align=4)

        def in_every_lane(value: Any, kind: Any) -> Any:
            scalar = context.cast(builder, value, kind, numba.int32)
            return builder.shuffle_vector(
                builder.insert_element(vector(None), scalar, cgutils.int32_t(0)), vector(None), vector(None)
            )

        above = builder.sub(values, in_every_lane(arguments[2], low))
        inside = builder.bitcast(
            builder.icmp_unsigned("<", above, in_every_lane(arguments[3], span)), ir.IntType(LANES)
        )
        return builder.zext(builder.cttz(inside, cgutils.false_bit), ir.IntType(64))

    return numba.int64(array, index, low, span), generate


first_lane: Callable[[Int32s, Any, Any, Any], int] = intrinsic(_first_lane)
"""`first_lane(array, index, low, span)` reads the 16 int32s that lie in memory from `array[index]` on, whatever the
array's stride, and gives the position of the first in [low, low + span), or 16. All 16 must be there to read."""
