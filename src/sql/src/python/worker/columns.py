"""Arrow columns in the forms that vectorized functions take and return."""

from typing import Any

import pyarrow as pa
from pyspark.sql import types as T
from pyspark.sql.pandas.serializers import ArrowStreamPandasUDFSerializer
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_schema, to_arrow_type

INSTANT = pa.timestamp("us").id


class Settings:
    """The session's settings that steer conversions."""

    def __init__(self, zone: str, pairs: list[tuple[str, str]]) -> None:
        given = dict(pairs)

        def flag(key: str, default: bool) -> bool:
            return given.get(f"spark.sql.{key}", str(default)).strip().lower() == "true"

        self.zone = zone
        self.is_safe = flag("execution.pandas.convertToArrowArraySafely", True)
        self.by_name = flag("legacy.execution.pandas.groupedMap.assignColumnsByName", True)
        self.int_to_decimal = flag("execution.pythonUDF.pandas.intToDecimalCoercionEnabled", False)
        self.binary_as_bytes = flag("execution.pyspark.binaryAsBytes", True)
        self.batch_rows = int(given.get("spark.sql.execution.arrow.maxRecordsPerBatch", 10000))


def check_type(value: Any, expected: Any, name: str) -> None:
    if not isinstance(value, expected):
        raise TypeError(f"[UDF_RETURN_TYPE] The function must return a {name}, and not a {type(value).__name__}.")


def check_names(found: list[Any], schema: T.StructType, by_name: bool) -> None:
    if len(found) != len(schema) or (by_name and set(found) != set(schema.names)):
        raise ValueError(f"The function must return the columns {schema.names}, and not {found}.")


class PandasForm:
    """Series and DataFrames, converted by PySpark's own rules."""

    def __init__(self, settings: Settings, outputs: T.StructType, structs_are_frames: bool) -> None:
        import pandas as pd

        self._pd, self._outputs, self._by_name = pd, outputs, settings.by_name
        self._row_type = to_arrow_type(outputs)

        def converter(**options: Any) -> Any:
            options |= {"arrow_cast": True, "int_to_decimal_coercion_enabled": settings.int_to_decimal}
            return ArrowStreamPandasUDFSerializer(settings.zone, settings.is_safe, settings.by_name, **options)

        # One converter would take those that it has cached for one direction for the other's.
        self._into, self._back = converter(df_for_struct=structs_are_frames), converter()

    def column(self, column: Any, name: str) -> Any:
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            return self._pd.Series(self._numbers(column), name=name, copy=False)
        result = self._into.arrow_to_pandas(pa.chunked_array([column]), 0)
        if isinstance(result, self._pd.Series):
            result.name = name
        return result

    @staticmethod
    def _numbers(column: pa.Array) -> Any:
        return column.to_numpy(zero_copy_only=False, writable=True)

    def table(self, columns: list[pa.Array], names: list[str]) -> Any:
        def values(column: pa.Array) -> Any:
            is_number = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
            return self._numbers(column) if is_number else self.column(column, "")

        frame = self._pd.DataFrame(dict(enumerate(map(values, columns))), copy=False)
        frame.columns = names
        return frame

    def key(self, column: pa.Array) -> Any:
        return self.column(column.slice(0, 1), "")[0]

    def from_column(self, values: Any) -> pa.Array:
        kind = self._row_type[0].type
        if pa.types.is_struct(kind):
            check_type(values, self._pd.DataFrame, "pandas.DataFrame")
            return self._back._create_struct_array(values, kind)
        check_type(values, self._pd.Series, "pandas.Series")
        return self._array(values, kind)

    def _array(self, series: Any, kind: pa.DataType) -> pa.Array:
        if kind in (pa.int64(), pa.float64()) and series.dtype == kind.to_pandas_dtype():
            return pa.array(series.to_numpy(), kind, from_pandas=True)
        array = self._back._create_array(series, kind, arrow_cast=True)
        return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array

    def from_values(self, values: list[Any]) -> pa.Array:
        kind = self._row_type[0].type
        if len(set(map(type, values))) == 1:
            return self._array(self._pd.Series(values), kind)
        # Together, a None would turn integers into floats.
        return pa.concat_arrays([self._array(self._pd.Series([value]), kind) for value in values])

    def from_table(self, frame: Any, is_group: bool) -> list[pa.RecordBatch]:
        check_type(frame, self._pd.DataFrame, "pandas.DataFrame")
        found = list(frame.columns)
        if not found and frame.empty:
            return []
        by_name = self._by_name and any(isinstance(name, str) for name in found)
        check_names(found if is_group else found[: len(self._outputs)], self._outputs, by_name)
        series = (frame[field.name] if by_name else frame.iloc[:, at] for at, field in enumerate(self._row_type))
        arrays = [self._array(values, field.type) for values, field in zip(series, self._row_type, strict=True)]
        return [pa.RecordBatch.from_arrays(arrays, schema=pa.schema(self._row_type))]


def in_zone(kind: pa.DataType, zone: str) -> pa.DataType:
    """`kind`, with its instants shown in `zone`."""
    if pa.types.is_timestamp(kind) and kind.tz:
        return pa.timestamp(kind.unit, zone)
    if pa.types.is_map(kind):
        return pa.map_(in_zone(kind.key_type, zone), in_zone(kind.item_type, zone))
    if pa.types.is_list(kind):
        return pa.list_(kind.value_field.with_type(in_zone(kind.value_type, zone)))
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(in_zone(field.type, zone)) for field in kind])
    return kind


class ArrowForm:
    """Arrays and tables, nearly as they came."""

    def __init__(self, settings: Settings, outputs: T.StructType, as_batches: bool) -> None:
        self._settings, self._outputs, self._schema = settings, outputs, to_arrow_schema(outputs)
        self._types, self._as_batches = self._schema.types, as_batches
        self._make = pa.RecordBatch.from_arrays if as_batches else pa.Table.from_arrays

    def column(self, column: pa.Array, name: str) -> Any:
        kind = column.type
        return column.cast(in_zone(kind, self._settings.zone)) if kind.num_fields or kind.id == INSTANT else column

    def table(self, columns: list[pa.Array], names: list[str]) -> Any:
        return self._make([self.column(column, "") for column in columns], names)

    def key(self, column: pa.Array) -> Any:
        return self.column(column.slice(0, 1), "")[0]

    def from_column(self, values: Any) -> pa.Array:
        check_type(values, (pa.Array, pa.ChunkedArray), "pyarrow.Array")
        if values.type != self._types[0]:
            values = values.cast(self._types[0], safe=self._settings.is_safe)
        return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values

    def from_values(self, values: list[Any]) -> pa.Array:
        return pa.concat_arrays([self.from_column(pa.array([value])) for value in values])

    def from_table(self, table: Any, is_group: bool) -> list[pa.RecordBatch]:
        check_type(
            table, *((pa.RecordBatch, "pyarrow.RecordBatch") if self._as_batches else (pa.Table, "pyarrow.Table"))
        )
        if self._as_batches and table.schema == self._schema:
            return [table]
        if table.num_columns == 0:
            return []
        by_name = is_group and self._settings.by_name
        if not is_group:
            # As in Spark, further columns are passed over. `from_pandas` adds one for the index.
            table = table.select(range(min(table.num_columns, len(self._outputs))))
        check_names(table.schema.names, self._outputs, by_name)
        columns = (table.select(self._schema.names) if by_name else table).columns
        for column, field in zip(columns, self._schema, strict=True):
            # As in Spark, a result is not converted. It may only be held in another way.
            if not field.type.num_fields and from_arrow_type(column.type, True) != from_arrow_type(field.type, True):
                raise TypeError(f"The column `{field.name}` must have the type {field.type}, and not {column.type}.")
        batches: list[pa.RecordBatch] = pa.table(columns, self._schema.names).cast(self._schema).to_batches()
        return batches
