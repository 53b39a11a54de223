"""Arithmetic on lanes. Operators and these functions take lanes and plain numbers alike."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin

from ..runtime.emulation import multiply_add
from ..runtime.internals import (
    INDEX,
    WORD,
    cgutils,
    numbas_complex_product,
)
from ..runtime.jit import native
from .lane_types import (
    Lanes,
    Mask,
    both_parts,
    common_type,
    join_parts,
    pick,
    split_parts,
)

_EXPONENT_BITS = 0x7FF << 52


def where(condition: Any, if_true: Any, if_false: Any) -> Any:
    """Choose in each lane. Both alternatives have been computed."""
    return np.where(condition, if_true, if_false)[()]


def anywhere(condition: Any) -> bool:
    """Whether the condition holds in at least one lane."""
    return bool(np.any(condition))


def total(x: Any) -> Any:
    """The sum over the lanes of one row. The matrices of a batch stay apart."""
    while np.ndim(x) > 0 and len(x) > 1:  # By halves, as in a register.
        x = x[: len(x) // 2] + x[len(x) // 2 :]
    return x[0] if np.ndim(x) else x


def greatest(x: Any) -> Any:
    """The maximum over the lanes of one row. The matrices of a batch stay apart."""
    return np.max(x, axis=0) if np.ndim(x) else x


def sqrt(x: Any) -> Any:
    """The square root."""
    return np.sqrt(x)


def copysign(magnitude: Any, sign: Any) -> Any:
    """The first number with the sign of the second."""
    return np.copysign(magnitude, sign)


def larger(x: Any, y: Any) -> Any:
    """The maximum; y if either is NaN."""
    return where(x > y, x, y)


def conj(x: Any) -> Any:
    """The complex conjugate, which costs nothing for real numbers."""
    return np.conjugate(x)


def is_complex(x: Any) -> bool:
    """Whether x has a complex type. The compiler drops the branch that is not taken."""
    return np.iscomplexobj(x)


def real(x: Any) -> Any:
    """The real part."""
    return 1.0 * np.real(x)


def same_kind(x: Any, example: Any) -> Any:
    """A complex number, or its real part if the example has a real type."""
    return x if np.iscomplexobj(example) else real(x)


def squared(x: Any) -> Any:
    """|x|², for real or complex x."""
    return np.real(x) * np.real(x) + np.imag(x) * np.imag(x)


def magnitude(x: Any) -> Any:
    """The larger of |re x| and |im x|: within √2 of |x|, and it cannot overflow."""
    return np.maximum(np.abs(np.real(x)), np.abs(np.imag(x)))


def binade(x: Any) -> Any:
    """The largest power of two not above a normal number |x|. Dividing by it is exact."""
    return (np.asarray(x, np.float64).view(np.int64) & _EXPONENT_BITS).view(np.float64)[()]


def reciprocal_binade(x: Any) -> Any:
    """1 / binade(x), without a division."""
    return 1 / binade(x)


def signs_differ(x: Any, y: Any) -> Any:
    """Whether the sign bits differ; unlike x·y < 0 this survives underflow."""
    return np.signbit(x) != np.signbit(y)


def _define(function: Any, formula: Callable[..., Any], gives: str = "same") -> None:
    """Compile `function` as `formula(builder, *operands)`, each operand a list of parts."""

    def rule(*kinds: Any) -> Any:
        shape = common_type(*kinds, is_complex=None if gives == "same" else False)

        def emit(context: Any, builder: Any, values: Any) -> Any:
            pairs = zip(values, kinds, strict=True)
            parts = formula(
                builder, *(split_parts(context, builder, *pair, shape) for pair in pairs)
            )
            return parts[0] if gives == "truth" else join_parts(builder, parts, shape)

        if gives == "truth":
            return (Mask(shape) if isinstance(shape, Lanes) else types.boolean), emit
        return shape, emit

    if function is multiply_add:
        native(function)(lambda *kinds: None if _are_indices(kinds) else rule(*kinds))
    elif function in (abs, operator.neg):
        native(function, (Lanes,))(rule)
    elif function.__module__ == "_operator":
        native(function, (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes))(rule)
    else:
        native(function)(rule)


def _are_indices(kinds: Any) -> bool:
    return all(isinstance(kind, types.Integer) for kind in kinds)


def _call(name: str, builder: Any, *operands: list[Any]) -> list[Any]:
    values = [x[0] for x in operands]
    kind = values[0].type
    vector = isinstance(kind, ir.VectorType)
    suffix = f"v{kind.count}{kind.element.intrinsic_name}" if vector else "f64"
    prototype = ir.FunctionType(kind, [kind] * len(values))
    function = cgutils.get_or_insert_function(builder.module, prototype, f"llvm.{name}.{suffix}")
    return [builder.call(function, values)]


def _termwise(name: str, builder: Any, x: list[Any], y: list[Any]) -> list[Any]:
    if len(x) != len(y):
        x, y = both_parts(x), both_parts(y)
    return [getattr(builder, name)(a, b) for a, b in zip(x, y, strict=True)]


def _multiply(builder: Any, x: list[Any], y: list[Any]) -> list[Any]:
    terms = [builder.fmul(a, b) for a in x for b in y]
    if len(terms) < 4:
        return terms
    return [builder.fsub(*terms[::3]), builder.fadd(*terms[1:3])]


def _multiply_add(builder: Any, x: list[Any], y: list[Any], z: list[Any]) -> list[Any]:
    sums = list(both_parts(z) if len(x) + len(y) > 2 else z)
    for i, a in enumerate(x):
        for j, b in enumerate(y):
            factor = builder.fneg(a) if i and j else a
            (sums[i ^ j],) = _call("fmuladd", builder, [factor], [b], [sums[i ^ j]])
    return sums


def _divide(builder: Any, x: list[Any], y: list[Any]) -> list[Any]:
    (divisor,) = y
    return [builder.fdiv(part, divisor) for part in x]


def _compare(relation: str, builder: Any, x: list[Any], y: list[Any]) -> list[Any]:
    compare = builder.fcmp_unordered if relation == "!=" else builder.fcmp_ordered
    return [compare(relation, *x, *y)]


def _larger(builder: Any, x: list[Any], y: list[Any]) -> list[Any]:
    return [builder.select(*_compare(">", builder, x, y), *x, *y)]


def _squared(builder: Any, x: list[Any]) -> list[Any]:
    squares = [[builder.fmul(part, part)] for part in x]
    return _termwise("fadd", builder, *squares) if len(x) == 2 else squares[0]


def _magnitude(builder: Any, x: list[Any]) -> list[Any]:
    sizes = [_call("fabs", builder, [part]) for part in x]
    return _larger(builder, *sizes) if len(x) == 2 else sizes[0]


def _bits(builder: Any, x: list[Any]) -> Any:
    kind = x[0].type
    vector = isinstance(kind, ir.VectorType)
    return builder.bitcast(x[0], ir.VectorType(WORD, kind.count) if vector else WORD)


def _binade(builder: Any, x: list[Any]) -> list[Any]:
    bits = _bits(builder, x)
    return [builder.bitcast(builder.and_(bits, bits.type(_EXPONENT_BITS)), x[0].type)]


def _reciprocal_binade(builder: Any, x: list[Any]) -> list[Any]:
    bits = _bits(builder, _binade(builder, x))
    return [builder.bitcast(builder.sub(bits.type(2 * 1023 << 52), bits), x[0].type)]


def _signs_differ(builder: Any, x: list[Any], y: list[Any]) -> list[Any]:
    difference = builder.xor(_bits(builder, x), _bits(builder, y))
    return [builder.icmp_signed("<", difference, difference.type(None))]


_FORMULAS: dict[str, Callable[..., Any]] = {
    "add": partial(_termwise, "fadd"),
    "sub": partial(_termwise, "fsub"),
    "mul": _multiply,
    "truediv": _divide,
}
_RELATIONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
for _name, _formula in _FORMULAS.items():
    _define(getattr(operator, _name), _formula)
    _define(getattr(operator, "i" + _name), _formula)
for _name, _relation in _RELATIONS.items():
    _define(getattr(operator, _name), partial(_compare, _relation), "truth")
_define(operator.neg, lambda builder, x: [builder.fneg(part) for part in x])
_define(multiply_add, _multiply_add)
_define(abs, partial(_call, "fabs"))
_define(sqrt, partial(_call, "sqrt"))
_define(copysign, partial(_call, "copysign"))
_define(larger, _larger)
_define(conj, lambda builder, x: [x[0], *map(builder.fneg, x[1:])])
_define(real, lambda builder, x: x[:1], "real")
_define(squared, _squared, "real")
_define(magnitude, _magnitude, "real")
_define(binade, _binade)
_define(reciprocal_binade, _reciprocal_binade)
_define(signs_differ, _signs_differ, "truth")


@lower_builtin(operator.mul, types.complex128, types.complex128)
@lower_builtin(operator.imul, types.complex128, types.complex128)
def _complex_product(context: Any, builder: Any, call: Any, values: Any) -> Any:
    """Numba's own recovers infinities as Python does, in a call that halves a loop's speed."""
    if "linalg_scratch" not in builder.function.name:  # Other people's code is left as it is.
        return numbas_complex_product(context, builder, call, values)
    x, y = (split_parts(context, builder, z, types.complex128, types.complex128) for z in values)
    return join_parts(builder, _multiply(builder, x, y), types.complex128)


def _logic(name: str, *kinds: Any) -> Any:
    mask = next(kind for kind in kinds if isinstance(kind, Mask))

    def emit(context: Any, builder: Any, values: Any) -> Any:
        pairs = zip(values, kinds, strict=True)
        return getattr(builder, name)(*(context.cast(builder, *pair, mask) for pair in pairs))

    return mask, emit


for _operator, _name in ((operator.and_, "and_"), (operator.or_, "or_")):
    native(_operator, (Mask, Mask), (Mask, types.Boolean), (types.Boolean, Mask))(
        partial(_logic, _name)
    )


@native(where)
def _where(condition: Any, *kinds: Any) -> Any:
    shape = common_type(condition, *kinds)

    def emit(context: Any, builder: Any, values: Any) -> Any:
        pairs = zip(values[1:], kinds, strict=True)
        x, y = (both_parts(split_parts(context, builder, *pair, shape)) for pair in pairs)
        mask = pick(builder, shape.order, values[0]) if isinstance(condition, Mask) else values[0]
        return join_parts(builder, [builder.select(mask, x[i], y[i]) for i in (0, 1)], shape)

    return shape, emit


@native(is_complex)
def _is_complex(kind: Any) -> Any:
    answer = common_type(kind) != common_type(kind, is_complex=False)
    return types.boolean, lambda context, builder, values: ir.IntType(1)(answer)


@native(same_kind)
def _same_kind(kind: Any, example: Any) -> Any:
    result = common_type(example)

    def emit(context: Any, builder: Any, values: Any) -> Any:
        return join_parts(builder, split_parts(context, builder, values[0], kind, kind), result)

    return result, emit


@native(anywhere)
def _anywhere(kind: Any) -> Any:
    def emit(context: Any, builder: Any, values: Any) -> Any:
        if not isinstance(kind, Mask):
            return values[0]
        bits = builder.bitcast(values[0], ir.IntType(kind.lanes.width))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean, emit


def _reduce(combine: Callable[..., Any], kind: Any) -> Any:
    if not isinstance(kind, Lanes) or kind.batch:
        return kind, lambda context, builder, values: values[0]
    scalar = types.complex128 if kind.is_complex else types.float64

    def fold(builder: Any, x: Any) -> Any:
        while (half := x.type.count // 2) > 0:
            low, high = pick(builder, range(half), x), pick(builder, range(half, 2 * half), x)
            (x,) = combine(builder, [low], [high])
        return builder.extract_element(x, INDEX(0))

    def emit(context: Any, builder: Any, values: Any) -> Any:
        parts = split_parts(context, builder, values[0], kind, Lanes(kind.width))
        return join_parts(builder, [fold(builder, part) for part in parts], scalar)

    return scalar, emit


native(total)(partial(_reduce, partial(_termwise, "fadd")))
native(greatest)(partial(_reduce, _larger))
