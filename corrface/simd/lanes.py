"""A Numba type for two vector registers of floats, which move through the processor together.

Code that is written for one number then handles many at once, in whatever vector instructions the machine
has. Read as complex numbers, a value is `LANES` real parts followed by `LANES` imaginary parts. It supports
``+``, ``-``, ``*`` by a real number, and the functions below.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from corrface.simd.jit import FEATURES
from corrface.stacks import Array

# Wider than a register, a butterfly's values no longer fit the registers, and the FFT takes half as long again.
LANES = 16 if "+avx512f" in FEATURES else 8
_CACHE_LINE = 64  # bytes
_VECTOR = ir.VectorType(ir.FloatType(), 2 * LANES)
_FUSED = ("contract",)  # lets a product and a sum become one instruction


def zero_lanes(*shape: int) -> Array:
    """Storage for values, of shape (*shape, 2, LANES). Aligned, since straddling cache lines is slow."""
    size = math.prod(shape) * 2 * LANES
    raw = np.zeros(size + 16, np.float32)
    start = -raw.ctypes.data % _CACHE_LINE // 4
    return raw[start : start + size].reshape(*shape, 2, LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, unit: Any = _VECTOR) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(data, unit.as_pointer()), [index])


@intrinsic
def zero(_typing: Any) -> Any:
    return _lanes(), lambda *_: _VECTOR(None)


@intrinsic
def load(_typing: Any, storage: Any, index: Any) -> Any:
    """Value number `index` of contiguous storage. Bounds are not checked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature.args[0], *arguments[:2]), align=4)

    return _lanes(storage, types.intp), generate


@intrinsic
def store(_typing: Any, storage: Any, index: Any, value: Any) -> Any:
    """Write value number `index` of contiguous storage."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature.args[0], *arguments[:2]), align=4)

    return types.none(storage, types.intp, _lanes), generate


@intrinsic
def load_floats(_typing: Any, storage: Any, start: Any, count: Any) -> Any:
    """Up to 2 * LANES numbers of a contiguous float32 array, from any place. Those past `count` read as zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature.args[0], arguments[0], arguments[1], ir.FloatType())
        operands = [address, ir.IntType(32)(4), _first(builder, arguments[2]), ir.Constant(_VECTOR, None)]
        return _call(builder, f"llvm.masked.load.v{2 * LANES}f32.p0", _VECTOR, operands)

    return _lanes(storage, types.intp, types.int32), generate


@intrinsic
def store_floats(_typing: Any, storage: Any, start: Any, count: Any, value: Any) -> Any:
    """Write the first `count` numbers of a value to any place of a contiguous float32 array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature.args[0], arguments[0], arguments[1], ir.FloatType())
        is_whole = builder.icmp_signed(">=", arguments[2], ir.IntType(32)(2 * LANES))
        with builder.if_else(is_whole) as (whole, partial):
            with whole:  # a masked store is slow on AMD
                builder.store(arguments[3], builder.bitcast(address, _VECTOR.as_pointer()), align=4)
            with partial:
                operands = [arguments[3], address, ir.IntType(32)(4), _first(builder, arguments[2])]
                _call(builder, f"llvm.masked.store.v{2 * LANES}f32.p0", ir.VoidType(), operands)

    return types.none(storage, types.intp, types.int32, _lanes), generate


def _first(builder: Any, count: Any) -> Any:
    """A mask of the first `count` numbers of a value."""
    places = ir.Constant(ir.VectorType(ir.IntType(32), 2 * LANES), list(range(2 * LANES)))
    return builder.icmp_signed("<", places, _spread(builder, count))


@intrinsic
def sum_of(_typing: Any, value: Any) -> Any:
    """The sum of all its numbers."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        name = f"llvm.vector.reduce.fadd.v{2 * LANES}f32"
        return _call(builder, name, ir.FloatType(), [ir.FloatType()(0), *arguments], flags=("reassoc", "nsz"))

    return types.float32(_lanes), generate


def _extreme(kind: str) -> Any:
    """Of all a value's numbers, none of which is NaN."""

    @intrinsic
    def operation(_typing: Any, value: Any) -> Any:
        def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            name = f"llvm.vector.reduce.{kind}.v{2 * LANES}f32"
            return _call(builder, name, ir.FloatType(), list(arguments), flags=("nnan", "nsz"))

        return types.float32(_lanes), generate

    return operation


least_of, greatest_of = _extreme("fmin"), _extreme("fmax")


def _comparison(symbol: str) -> Any:
    """Of two values. It gives an integer whose bit k says whether it holds for their numbers k."""

    @intrinsic
    def operation(_typing: Any, left: Any, right: Any) -> Any:
        def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            bits = builder.bitcast(builder.fcmp_ordered(symbol, *arguments), ir.IntType(2 * LANES))
            return builder.zext(bits, ir.IntType(64))

        return types.int64(_lanes, _lanes), generate

    return operation


at_most, equal = _comparison("<="), _comparison("==")


@intrinsic
def lowest_bit(_typing: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""
    return types.int64(types.int64), lambda _c, builder, _s, arguments: builder.cttz(*arguments, ir.IntType(1)(1))


def _call(builder: Any, name: str, result: Any, operands: list[Any], flags: tuple[str, ...] = ()) -> Any:
    signature = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), operands, fastmath=flags)


def _unary(build: Callable[..., Any]) -> Any:
    @intrinsic
    def operation(_typing: Any, value: Any) -> Any:
        return _lanes(_lanes), lambda _context, builder, _signature, arguments: build(builder, *arguments)

    return operation


def _binary(build: Callable[..., Any], right_type: Any = _lanes) -> Any:
    @intrinsic
    def operation(_typing: Any, left: Any, right: Any) -> Any:
        signature = _lanes(_lanes, right_type)
        return signature, lambda _context, builder, _signature, arguments: build(builder, *arguments)

    return operation


def _pick(builder: Any, first: Any, second: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(places))(places))


def _spread(builder: Any, number: Any) -> Any:
    vector = builder.insert_element(ir.VectorType(number.type, 2 * LANES)(None), number, ir.IntType(32)(0))
    return _pick(builder, vector, vector, [0] * 2 * LANES)


# Places in a value followed by its negative.
_REAL, _IMAGINARY, _MINUS_REAL, _MINUS_IMAGINARY = (list(range(k * LANES, (k + 1) * LANES)) for k in range(4))

times_i = _unary(lambda builder, z: _pick(builder, z, builder.fneg(z), _MINUS_IMAGINARY + _REAL))
conjugate = _unary(lambda builder, z: _pick(builder, z, builder.fneg(z), _REAL + _MINUS_IMAGINARY))


@_binary
def times_conjugate(builder: Any, z: Any, w: Any) -> Any:
    straight = builder.fmul(z, _pick(builder, w, w, _REAL + _REAL), flags=_FUSED)
    turned = _pick(builder, z, builder.fneg(z), _IMAGINARY + _MINUS_REAL)
    return builder.fadd(
        straight, builder.fmul(turned, _pick(builder, w, w, _IMAGINARY * 2), flags=_FUSED), flags=_FUSED
    )


def _transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """A square of vectors, by shuffles that are one instruction each: inside fours of lanes, then of whole fours."""
    lanes = range(LANES)
    zips = [[lane // 4 * 4 + lane % 4 // 2 + first + lane % 2 * LANES for lane in lanes] for first in (0, 2)]
    for _ in range(2):  # two perfect shuffles transpose each 4 x 4 block
        pairs = [(top + k, top + k + 2) for top in lanes[::4] for k in range(2)]
        rows = [_pick(builder, rows[upper], rows[lower], order) for upper, lower in pairs for order in zips]
    for side in (4, 8)[: LANES // 8]:  # then blocks trade places across the diagonal
        firsts = [lane - side + LANES if lane & side else lane for lane in lanes]
        seconds = [place + side for place in firsts]
        rows = [_pick(builder, rows[k & ~side], rows[k | side], seconds if k & side else firsts) for k in lanes]
    return rows


@intrinsic
def transpose(_typing: Any, source: Any, start: Any, places: Any, target: Any, at: Any) -> Any:
    """Copy the LANES values at `start + places` to `at` on, so that lane j of value i becomes lane i of value j."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        half, index = ir.VectorType(ir.FloatType(), LANES), context.get_value_type(types.intp)
        first, goal = (_address(context, builder, signature.args[k], *arguments[k : k + 2]) for k in (0, 3))
        listed = _address(context, builder, signature.args[2], arguments[2], index(0), index)
        origins = [builder.gep(first, [builder.load(builder.gep(listed, [index(i)]))]) for i in range(LANES)]
        goals = [builder.gep(goal, [index(i)]) for i in range(LANES)]

        def halves(values: list[Any], part: int) -> list[Any]:
            return [builder.gep(builder.bitcast(value, half.as_pointer()), [index(part)]) for value in values]

        for part in range(2):
            rows = _transposed(builder, [builder.load(origin, align=4) for origin in halves(origins, part)])
            for row, place in zip(rows, halves(goals, part), strict=True):
                builder.store(row, place, align=4)

    return types.none(source, types.intp, places, target, types.intp), generate


# The rest see a value as separate real numbers.
squared = _unary(lambda builder, x: builder.fmul(x, x, flags=_FUSED))
plus = _binary(lambda builder, x, number: builder.fadd(x, _spread(builder, number)), types.float32)


def _lane_by_lane(kind: str) -> Any:
    """Of numbers that are not NaN. A comparison in its place is compiled to a masked store, which is slow on AMD."""
    name = f"llvm.{kind}.v{2 * LANES}f32"
    return _binary(lambda builder, a, b: _call(builder, name, _VECTOR, [a, b], flags=("nnan", "nsz")))


larger, smaller = _lane_by_lane("maxnum"), _lane_by_lane("minnum")


# Integers can ride in a value too. Products of 16-bit ones are exact, and twice as many fit in an instruction.
_WHOLE, _SHORT = ir.VectorType(ir.IntType(32), 2 * LANES), ir.VectorType(ir.IntType(16), 4 * LANES)
as_floats = _unary(lambda builder, x: builder.sitofp(builder.bitcast(x, _WHOLE), _VECTOR))


@_binary
def moduli_from_above(builder: Any, z: Any, w: Any) -> Any:
    """The moduli of `z`, followed by those of `w`, each too high by at most 6%.

    Halving the bits of a float halves its exponent, and follows the square root's tangent at a power of four.
    """
    parts = (_pick(builder, z, w, own + [place + 2 * LANES for place in own]) for own in (_REAL, _IMAGINARY))
    squares = builder.fadd(*(builder.fmul(part, part, flags=_FUSED) for part in parts), flags=_FUSED)
    halved = builder.lshr(builder.bitcast(squares, _WHOLE), _WHOLE([1] * 2 * LANES))
    half_of_one = int(np.float32(1).view(np.int32)) // 2
    return builder.bitcast(builder.add(halved, _WHOLE([half_of_one] * 2 * LANES)), _VECTOR)


@intrinsic
def tagged(_typing: Any, value: Any, low_bits: Any, first: Any, other: Any) -> Any:
    """Number k with its `low_bits` replaced by ``(first + k) ^ other``, so that a minimum tells where it came from."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        mask, first, other = (_spread(builder, each) for each in arguments[1:])
        kept = builder.and_(builder.bitcast(arguments[0], _WHOLE), builder.not_(mask))
        tags = builder.xor(builder.add(first, _WHOLE(list(range(2 * LANES)))), other)
        return builder.bitcast(builder.or_(kept, tags), _VECTOR)

    return _lanes(_lanes, types.int32, types.int32, types.int32), generate


@intrinsic
def plus_pair_products(_typing: Any, total: Any, pairs: Any, pair: Any) -> Any:
    """To each 32-bit integer of `total`, add the dot product of its pair of 16-bit integers with `pair`."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        wide = ir.VectorType(ir.IntType(32), 4 * LANES)
        factors = (builder.bitcast(each, _SHORT) for each in (arguments[1], _spread(builder, arguments[2])))
        products = builder.mul(*(builder.sext(each, wide) for each in factors))
        sums = builder.add(*(_pick(builder, products, products, list(range(k, 4 * LANES, 2))) for k in (0, 1)))
        return builder.bitcast(builder.add(builder.bitcast(arguments[0], _WHOLE), sums), _VECTOR)

    return _lanes(_lanes, _lanes, types.int32), generate


def _define(symbol: Callable[..., Any], operation: Any) -> None:
    @overload(symbol)
    def implementation(left, right):  # type: ignore[no-untyped-def]  # Numba compares the two signatures
        return (lambda left, right: operation(left, right)) if left is _lanes else None


_define(operator.add, _binary(lambda builder, a, b: builder.fadd(a, b, flags=_FUSED)))
_define(operator.sub, _binary(lambda builder, a, b: builder.fsub(a, b, flags=_FUSED)))
_define(operator.mul, _binary(lambda builder, z, x: builder.fmul(z, _spread(builder, x), flags=_FUSED), types.float32))
