"""Arrow columns as lists of Python objects, and back."""

import array
import datetime
import decimal
import json
import math
from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import types as T
from pyspark.sql.conversion import ArrowTableToRowsConversion, LocalDataToArrowConversion
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_type

Convert = Callable[[Any], Any]

# What the JVM can unpickle. Spark fails on anything else, such as NumPy's numbers.
BASIC = (bool, int, float, str, bytes, bytearray, list, tuple, dict, set, array.array, decimal.Decimal, type(None))
TEMPORAL = (datetime.date, datetime.time, datetime.timedelta)

# The class whose instances need no conversion, for each type that has one.
EXACT = {"boolean": bool, "string": str, "binary": bytes, "float": float, "double": float, "date": datetime.date}
EXACT |= dict.fromkeys(["byte", "short", "integer", "long"], int)


def to_objects(column: pa.Array, binary_as_bytes: bool) -> list[Any]:
    kind = column.type
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind)
    if pa.types.is_string(kind) or (is_number and column.null_count == 0):
        values: list[Any] = column.to_numpy(zero_copy_only=False).tolist()
        return values
    spark_type = from_arrow_type(kind, prefer_timestamp_ntz=True)
    create = ArrowTableToRowsConversion._create_converter
    convert = create(spark_type, none_on_identity=True, binary_as_bytes=binary_as_bytes)
    values = column.to_pylist()
    return list(map(convert, values)) if convert else values


def from_objects(kind: T.DataType, casts: bool) -> Callable[[Sequence[Any]], pa.Array]:
    """Makes a column of `kind`. A value of another type is NULL, or if it `casts`, is converted."""
    target, exact = to_arrow_type(kind), {EXACT.get(kind.typeName()), type(None)}
    convert = LocalDataToArrowConversion._create_converter(kind, none_on_identity=True) if casts else lenient(kind)

    def column(values: Sequence[Any]) -> pa.Array:
        if convert and set(map(type, values)) <= exact:
            try:
                return pa.array(values, target)
            except (OverflowError, pa.ArrowInvalid):
                pass  # An integer that is too large: the rules below decide.
        values = list(map(convert, values)) if convert else values
        try:
            return pa.array(values, target)
        except pa.ArrowInvalid:
            return pa.array(values).cast(target)

    return column


def null(value: Any) -> None:
    """What a value of the wrong type becomes."""
    if type(value) not in BASIC and not isinstance(value, (tuple, dict, *TEMPORAL)):
        raise TypeError(f"A function cannot return a {type(value)}. Convert it to one of Python's own types.")


def java_text(value: Any) -> str:
    """What the JVM prints for a value that it got from Python."""
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if type(value) is float and value != 0 and not 1e-3 <= abs(value) < 1e7:
        if not math.isfinite(value):
            return json.dumps(value)
        sign, digits, _ = (exact := decimal.Decimal(repr(value)).normalize()).as_tuple()
        return f"{'-' * sign}{digits[0]}.{''.join(map(str, digits[1:])) or 0}E{exact.adjusted()}"
    if isinstance(value, list | set):
        return f"[{', '.join(map(java_text, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{java_text(key)}={java_text(item)}' for key, item in value.items())}}}"
    null(value)
    return str(value)


def lenient(kind: T.DataType) -> Convert:
    """Spark's rule for the results of a plain function: integers wrap, and a value of another type is NULL."""
    if isinstance(kind, T.StringType):
        return lambda value: value if type(value) is str or value is None else java_text(value)
    if isinstance(kind, T.IntegralType):
        half, limit = 1 << (to_arrow_type(kind).bit_width - 1), 1 << 63
        return lambda it: (it + half) % (2 * half) - half if type(it) is int and -limit <= it < limit else null(it)
    if isinstance(kind, T.BinaryType):
        return lambda it: it.encode() if type(it) is str else it if type(it) in (bytes, bytearray) else null(it)
    if isinstance(kind, T.ArrayType):
        element = lenient(kind.elementType)

        def elements(value: Any) -> Any:
            # The JVM's bytes have a sign.
            value = array.array("b", value) if isinstance(value, bytes | bytearray) else value
            return list(map(element, value)) if isinstance(value, (list, tuple, array.array)) else null(value)

        return elements
    if isinstance(kind, T.MapType):
        key, item = lenient(kind.keyType), lenient(kind.valueType)
        return lambda it: [(key(k), item(v)) for k, v in it.items()] if isinstance(it, dict) else null(it)
    if isinstance(kind, T.StructType):
        return lenient_struct(kind)
    if isinstance(kind, T.DecimalType):
        step = decimal.Decimal(1).scaleb(-kind.scale)
        context = decimal.Context(prec=kind.precision, rounding=decimal.ROUND_HALF_UP)

        def rounded(value: Any) -> Any:
            try:
                return context.quantize(value, step) if type(value) is decimal.Decimal else null(value)
            except decimal.InvalidOperation:
                raise ValueError(f"{value} cannot be represented as {kind.simpleString()}.") from None

        return rounded
    if kind.needConversion():
        # Days or microseconds, which Arrow takes as they are.
        to_number: Convert = kind.toInternal
        return to_number
    native = EXACT.get(kind.typeName())
    return lambda value: value if type(value) is native else null(value)


def lenient_struct(kind: T.StructType) -> Convert:
    parts = [lenient(field.dataType) for field in kind]

    def struct(value: Any) -> Any:
        if value is None:
            return None
        if not isinstance(value, list | tuple):
            value = list(map((value if isinstance(value, dict) else vars(value)).get, kind.names))
        if len(value) != len(parts):
            raise ValueError(f"{kind.simpleString()} has {len(parts)} fields, and {len(value)} values were returned.")
        return tuple([part(item) for part, item in zip(parts, value, strict=True)])

    return struct
