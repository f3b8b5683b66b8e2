"""Single machine operations that Numba has no name for. LLVM chooses the instructions for each processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

#: Elements that `copy_block` and `fill_block` write at once.
BLOCK = 16


@intrinsic
def popcount(_typing: Any, _word: Any) -> Any:
    """The number of set bits in a uint64."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), emit


@intrinsic
def lowest_bit(_typing: Any, _word: Any) -> Any:
    """The position of the lowest set bit of a uint64 that is not zero."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.uint64(types.uint64), emit


@intrinsic
def copy_block(_typing: Any, target: Any, _to: Any, source: Any, _start: Any) -> Any:
    """`target[to:to + BLOCK] = source[start:start + BLOCK]`, with no loop."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        block = builder.load(_block_pointer(context, builder, source, *arguments[2:]), align=1)
        builder.store(block, _block_pointer(context, builder, target, *arguments[:2]), align=1)

    return types.void(target, types.uint64, source, types.uint64), emit


@intrinsic
def fill_block(_typing: Any, target: Any, _to: Any, _value: Any) -> Any:
    """`target[to:to + BLOCK] = value`, with no loop."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        pointer = _block_pointer(context, builder, target, *arguments[:2])
        block = ir.Constant(ir.VectorType(arguments[2].type, BLOCK), ir.Undefined)
        for lane in range(BLOCK):
            block = builder.insert_element(block, arguments[2], cgutils.int32_t(lane))
        builder.store(block, pointer, align=1)

    return types.void(target, types.uint64, target.dtype), emit


def _block_pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    """A pointer to BLOCK elements of an array, checked like any index when bounds checks are on."""
    view = context.make_array(array_type)(context, builder, array)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, builder.add(index, index.type(BLOCK - 1)), view.nitems)
    vector = ir.VectorType(context.get_data_type(array_type.dtype), BLOCK)
    return builder.bitcast(builder.gep(view.data, [index]), vector.as_pointer())
