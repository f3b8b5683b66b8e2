"""Machine operations on words of 64 bits, which LLVM fits to each processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

#: `count_bits` counts in bytes, so it takes at most this many words at once.
MOST_WORDS = 255

_BYTES, _COUNTS = ir.VectorType(ir.IntType(8), 64), ir.VectorType(ir.IntType(32), 64)


@intrinsic
def leading_zeros(_typing: Any, _word: Any) -> Any:
    """The number of zeros above the highest set bit of a uint64 that is not zero."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctlz(arguments[0], cgutils.true_bit)

    return types.uint64(types.uint64), emit


@intrinsic
def count_bits(_typing: Any, counts: Any, words: Any, _n_words: Any) -> Any:
    """Add to each of 64 uint32 counts the number of `words[:n_words]` that have its bit: a positional popcount."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        first_word = context.make_array(words)(context, builder, arguments[1]).data
        sums = cgutils.alloca_once_value(builder, ir.Constant(_BYTES, None))
        with cgutils.for_range(builder, arguments[2]) as loop:
            word = builder.load(builder.gep(first_word, [loop.index]))
            bits = builder.bitcast(word, ir.VectorType(ir.IntType(1), 64))
            builder.store(builder.add(builder.load(sums), builder.zext(bits, _BYTES)), sums)
        totals = _counts_pointer(context, builder, counts, arguments[0])
        added = builder.add(builder.load(totals, align=1), builder.zext(builder.load(sums), _COUNTS))
        builder.store(added, totals, align=1)

    return types.void(counts, words, types.int64), emit


@intrinsic
def counts_above(_typing: Any, counts: Any, _limit: Any) -> Any:
    """A word whose bit i is set where the i-th of 64 uint32 counts is above a limit."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        values = builder.load(_counts_pointer(context, builder, counts, arguments[0]), align=1)
        first_lane = builder.insert_element(ir.Constant(_COUNTS, None), arguments[1], cgutils.int32_t(0))
        limits = builder.shuffle_vector(first_lane, first_lane, ir.Constant(_COUNTS, None))
        return builder.bitcast(builder.icmp_unsigned(">", values, limits), ir.IntType(64))

    return types.uint64(counts, types.uint32), emit


def _counts_pointer(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    return builder.bitcast(context.make_array(array_type)(context, builder, array).data, _COUNTS.as_pointer())
