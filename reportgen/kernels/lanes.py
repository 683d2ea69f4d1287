"""Short vectors of floats that kernels hold in registers.

The loops that matter are too short for the compiler to vectorise well by itself. Lanes are LLVM's portable vectors:
it maps them to whatever the processor has. They support +, -, * and / with each other and with numbers. A mask is an
unsigned integer with a bit for each lane.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

# An intrinsic's first parameter is numba's own, and callers leave it out, which its type hints do not know.
intrinsic: Callable[[Any], Any] = extending.intrinsic

NARROW = 8
WIDE = 32
CACHE_LINE = 64


class Lanes(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        self.vector = ir.VectorType(ir.DoubleType(), count)
        super().__init__(f"Lanes{count}")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


def _splat(builder: Any, number: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, vector.count)(None))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    if isinstance(kind, Lanes):
        return value
    return _splat(builder, context.cast(builder, value, kind, types.float64), lanes.vector)


def _as_mask(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), ir.IntType(64))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, lanes: Lanes) -> Any:
    """Where `array[index]` starts, for an index that leaves out the last axis, which is the lanes'."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    parts = zip(cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True)
    index = [context.cast(builder, part, kind, types.intp) for part, kind in parts]
    shape = [*cgutils.unpack_tuple(builder, array.shape)[:-1], context.get_constant(types.intp, lanes.count)]
    index.append(context.get_constant(types.intp, 0))
    first = cgutils.get_item_pointer2(context, builder, array.data, shape, None, "C", index)
    return builder.bitcast(first, lanes.vector.as_pointer())


def _loader(lanes: Lanes) -> Any:
    def load(_: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.load(_address(context, builder, signature, arguments, lanes), align=8, typ=lanes.vector)

        return lanes(array, index), emit

    return intrinsic(load)


def _filler(lanes: Lanes) -> Any:
    def fill(_: Any, number: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return _as_vector(context, builder, arguments[0], number, lanes)

        return lanes(number), emit

    return intrinsic(fill)


load_narrow, load_wide = _loader(Lanes(NARROW)), _loader(Lanes(WIDE))
narrow, wide = _filler(Lanes(NARROW)), _filler(Lanes(WIDE))  # the same number in every lane


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Lanes) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, lanes), align=8)

    return types.void(array, index, lanes), emit


@intrinsic
def add_to(_: Any, array: Any, index: Any, lanes: Lanes) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, lanes)
        total = builder.fadd(builder.load(address, align=8, typ=lanes.vector), arguments[2], flags=["contract"])
        builder.store(total, address, align=8)

    return types.void(array, index, lanes), emit


@intrinsic
def at_most(_: Any, lanes: Lanes, limit: Any) -> Any:
    """The mask of the lanes that are at most `limit`, which NaN never is."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.fcmp_ordered("<=", arguments[0], _as_vector(context, builder, arguments[1], limit, lanes))
        return _as_mask(builder, flags)

    return types.uint64(lanes, limit), emit


@intrinsic
def where(_: Any, mask: Any, chosen: Any, lanes: Lanes) -> Any:
    """`lanes`, with those in `mask` replaced by `chosen`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.trunc(arguments[0], ir.IntType(lanes.count))
        flags = builder.bitcast(bits, ir.VectorType(ir.IntType(1), lanes.count))
        return builder.select(flags, _as_vector(context, builder, arguments[1], chosen, lanes), arguments[2])

    return lanes(types.uint64, chosen, lanes), emit


def _define(operation: Callable[..., Any], instruction: str) -> None:
    def result_type(left: Any, right: Any) -> Lanes | None:
        return next((kind for kind in (left, right) if isinstance(kind, Lanes)), None)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = zip(arguments, signature.args, strict=True)
        vectors = [_as_vector(context, builder, value, kind, signature.return_type) for value, kind in operands]
        return getattr(builder, instruction)(*vectors, flags=["contract"])

    type_callable(operation)(lambda _: result_type)
    for kinds in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(operation, *kinds)(emit)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@intrinsic
def prefetch(_: Any, array: Any, start: Any, stop: Any) -> Any:
    """Asks for `array[start:stop]` to be brought into the cache."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        view = context.make_array(array)(context, builder, arguments[0])
        stride = builder.extract_value(view.strides, 0)
        first, end = (builder.mul(bound, stride) for bound in arguments[1:])
        memory = builder.bitcast(view.data, cgutils.voidptr_t)
        hints = [cgutils.int32_t(hint) for hint in (0, 2, 1)]  # to be read, kept fairly near, and data
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *(hint.type for hint in hints)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        with cgutils.for_range_slice(builder, first, end, first.type(CACHE_LINE)) as (offset, _):
            builder.call(function, [builder.gep(memory, [offset]), *hints])

    return types.void(array, types.intp, types.intp), emit


@intrinsic
def count_bits(_: Any, mask: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), emit


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    """The position of the lowest bit that is set."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.uint64), emit


@intrinsic
def disjoint(_: Any, patterns: Any, start: Any, pattern: Any) -> Any:
    """The mask of the `WIDE` integers from `patterns[start]` on that share no bit with `pattern`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(arguments[2].type, WIDE)
        first = builder.gep(context.make_array(patterns)(context, builder, arguments[0]).data, [arguments[1]])
        loaded = builder.load(builder.bitcast(first, vector.as_pointer()), align=1, typ=vector)
        shared = builder.and_(loaded, _splat(builder, arguments[2], vector))
        return _as_mask(builder, builder.icmp_unsigned("==", shared, vector(None)))

    return types.uint64(patterns, types.intp, patterns.dtype), emit
