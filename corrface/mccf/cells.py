"""Vector instructions on the cells of maps, for kernels. A cell's 16 orientations fill one register.

Cells are small integers, whose products are exact and cost half as much as those of floats. Numba would not vectorise
loops so short. Arrays are contiguous and indexed by cell, and bounds are not checked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from corrface.mccf.describe import ORIENTATIONS

STORED_LEVELS = 127  # to one unit of a stored map, in 8 bits; its values seldom pass 1
LEVELS = 2 * STORED_LEVELS  # to one unit of a map that has been read, in 16 bits
WEIGHT_LEVELS = 2**15 - 1  # to a weight of one

_BYTES, _SHORTS, _WIDE = (ir.VectorType(ir.IntType(bits), ORIENTATIONS) for bits in (8, 16, 32))
_SUMS = ir.VectorType(ir.IntType(32), ORIENTATIONS // 2)


class _SumsType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="CellSums")


register_model(_SumsType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _SUMS))
_four_totals = types.UniTuple(_SumsType(), 4)
_four_numbers = types.UniTuple(types.intp, 4)


def _cell(context: Any, builder: Any, array_type: Any, array: Any, index: Any, vector: Any = _SHORTS) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [index])


def _pick(builder: Any, first: Any, second: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(places))(places))


def _halved_sum(builder: Any, cells: list[Any], weights: Any) -> Any:
    """Half the weighted sum of some cells, which is what the instruction for it gives."""
    total = _SHORTS(None)
    for cell, weight in zip(cells, cgutils.unpack_tuple(builder, weights), strict=True):
        one = builder.insert_element(_SHORTS(None), weight, ir.IntType(32)(0))
        spread = _pick(builder, one, one, [0] * ORIENTATIONS)
        product = builder.mul(builder.sext(cell, _WIDE), builder.sext(spread, _WIDE))
        total = builder.add(total, builder.trunc(builder.lshr(product, _WIDE(16)), _SHORTS))
    return total


@intrinsic
def blend(_typing: Any, values: Any, at: Any, stored: Any, corners: Any, weights: Any, mix: Any) -> Any:
    """With `v = weights @ stored[corners]`, set `values[at] = mix @ (..., roll(v, -1), v, roll(v, 1), ...)`.

    `weights` and `mix` are tuples of 16-bit integers. An empty `mix` leaves `v` as it is.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        places = (
            _cell(context, builder, signature.args[2], arguments[2], index, _BYTES)
            for index in cgutils.unpack_tuple(builder, arguments[3])
        )
        # Shifted to the top of 16 bits, so that no digit is lost on the way.
        cells = [builder.shl(builder.sext(builder.load(place, align=1), _SHORTS), _SHORTS(8)) for place in places]
        cell, spare_bits = _halved_sum(builder, cells, arguments[4]), 6
        if steps := range(-(len(mix) // 2), (len(mix) + 1) // 2):
            rolls = [[(lane - step) % ORIENTATIONS for lane in range(ORIENTATIONS)] for step in steps]
            cell, spare_bits = (
                _halved_sum(builder, [_pick(builder, cell, cell, roll) for roll in rolls], arguments[5]),
                5,
            )
        rounded = builder.ashr(builder.add(cell, _SHORTS(2 ** (spare_bits - 1) + 2)), _SHORTS(spare_bits))
        builder.store(rounded, _cell(context, builder, signature.args[0], *arguments[:2]), align=2)

    if (values.layout, values.dtype, stored.layout, stored.dtype) != ("C", types.int16, "C", types.int8):
        return None
    return types.void(values, types.intp, stored, _four_numbers, weights, mix), generate


@intrinsic
def no_products(_typing: Any) -> Any:
    """Four running totals of products, all zero."""
    return _four_totals(), lambda context, builder, *_: context.make_tuple(builder, _four_totals, [_SUMS(None)] * 4)


@intrinsic
def plus_products(_typing: Any, totals: Any, a: Any, at: Any, b: Any, start: Any, offsets: Any) -> Any:
    """To total k, add the dot product of the cells `a[at]` and `b[start + offsets[k]]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def widened(argument: int, index: Any) -> Any:
            place = _cell(context, builder, signature.args[argument], arguments[argument], index)
            return builder.sext(builder.load(place, align=2), _WIDE)

        def plus_product(total: Any, offset: Any) -> Any:
            products = builder.mul(left, widened(3, builder.add(arguments[4], offset)))
            halves = (_pick(builder, products, products, list(range(k, ORIENTATIONS, 2))) for k in (0, 1))
            return builder.add(total, builder.add(*halves))

        left = widened(1, arguments[2])
        before, steps = (cgutils.unpack_tuple(builder, arguments[k]) for k in (0, 5))
        return context.make_tuple(builder, _four_totals, list(map(plus_product, before, steps, strict=True)))

    if any((each.layout, each.dtype) != ("C", types.int16) for each in (a, b)):
        return None
    return _four_totals(_four_totals, a, types.intp, b, types.intp, _four_numbers), generate


@intrinsic
def products_of(_typing: Any, totals: Any) -> Any:
    """The four totals as numbers, in units of a map."""
    result = types.UniTuple(types.float32, 4)

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        def paired(first: Any, second: Any) -> Any:
            """The sums of neighbours, within each half of the two."""
            halves = ([k, k + 2, k + 8, k + 10, k + 4, k + 6, k + 12, k + 14] for k in (0, 1))
            return builder.add(*(_pick(builder, first, second, places) for places in halves))

        p, q, r, s = cgutils.unpack_tuple(builder, arguments[0])
        both = paired(paired(p, q), paired(r, s))
        floats = ir.VectorType(ir.FloatType(), 4)
        whole = builder.add(_pick(builder, both, both, [0, 1, 2, 3]), _pick(builder, both, both, [4, 5, 6, 7]))
        numbers = builder.fmul(builder.sitofp(whole, floats), floats(1 / LEVELS**2))
        return context.make_tuple(
            builder, result, [builder.extract_element(numbers, ir.IntType(32)(k)) for k in range(4)]
        )

    return result(_four_totals), generate
