//! Casts to and from `VARIANT`.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, NullBufferBuilder, make_array, new_null_array};
use datafusion::arrow::array::{ArrayData, StringViewArray};
use datafusion::arrow::compute::interleave;
use datafusion::arrow::datatypes::DataType;

use crate::datasource::textual::{Column, nullable};
use crate::error::{Result, SqlError};
use crate::functions::args::{self, Args, Integral, with_integral};
use crate::functions::cast::is_allowed;
use crate::functions::cast_kernel;
use crate::functions::udf::{Binding, Mode};
use crate::types::calendar::MICROS_PER_SECOND;
use crate::types::variant::{Builder, Parts, Value, Variant, stripped};
use crate::types::{SparkType, decimal};

/// Whether a variant can hold values of `data_type`. A cast does not make objects, since their fields have no order.
pub fn is_convertible(data_type: &SparkType, has_objects: bool) -> bool {
    match data_type {
        SparkType::Array(element) => is_convertible(element, has_objects),
        SparkType::Map(key, value) => has_objects && **key == SparkType::String && is_convertible(value, true),
        SparkType::Struct(fields) => has_objects && fields.iter().all(|field| is_convertible(&field.data_type, true)),
        other => other.is_atomic() && !other.is_ansi_interval(),
    }
}

/// The kernel of a cast whose source or target is `VARIANT`.
pub fn cast(args: &Args) -> Result<ArrayRef> {
    if args.types[0] == SparkType::Variant {
        let variants: Vec<_> = (0..args.rows).map(args.nullable::<Variant>(0)).collect();
        return convert(args, &variants, &args.result);
    }
    let input = args.expanded(0)?;
    let add = adder(&input, &args.types[0]);
    build(args.rows, |builder, row| input.is_valid(row).then(|| add(builder, row)))
}

/// The array of the variants that `add` gives to a builder, with NULL where it gives `None`.
fn build(rows: usize, add: impl Fn(&mut Builder, usize) -> Option<Result<()>>) -> Result<ArrayRef> {
    let (mut builder, mut column) = (Builder::default(), Column::new(&SparkType::Variant));
    for row in 0..rows {
        builder.clear();
        match add(&mut builder, row) {
            Some(added) => added.and_then(|()| column.push_variant(&mut builder))?,
            None => column.push_null(),
        }
    }
    column.into_array()
}

/// Adds the value in a row to a variant.
type Adder<'a> = Box<dyn Fn(&mut Builder, usize) -> Result<()> + 'a>;

fn adder<'a>(array: &'a dyn Array, data_type: &'a SparkType) -> Adder<'a> {
    fn plain<'a, T: args::Value<'a> + 'a>(array: &'a dyn Array, value: impl Fn(T) -> Value<'a> + 'a) -> Adder<'a> {
        let read = T::reader(array);
        Box::new(move |builder, row| builder.add(value(read(row))))
    }
    let listed = |offsets: &'a [i32], keys: Option<&'a StringViewArray>, add: Adder<'a>| -> Adder<'a> {
        Box::new(move |builder, row| {
            let open = builder.open();
            for at in offsets[row] as usize..offsets[row + 1] as usize {
                match keys {
                    Some(keys) => builder.field(keys.value(at)),
                    None => builder.element(),
                }
                add(builder, at)?;
            }
            builder.close(open, keys.is_some())
        })
    };
    let add: Adder = match data_type {
        SparkType::Boolean => plain(array, Value::Boolean),
        SparkType::Float => plain(array, Value::Float),
        SparkType::Double => plain(array, Value::Double),
        SparkType::Decimal(_, scale) => plain(array, |digits| Value::Decimal(digits, *scale)),
        SparkType::String => plain(array, Value::String),
        SparkType::Binary => plain(array, Value::Binary),
        SparkType::Date => plain(array, Value::Date),
        SparkType::Timestamp => plain(array, Value::Timestamp),
        SparkType::TimestampNtz => plain(array, Value::TimestampNtz),
        SparkType::Variant => {
            let read = crate::types::variant::reader(array);
            Box::new(move |builder, row| builder.add(read(row).value()?))
        }
        SparkType::Array(element) => {
            let list = array.as_list::<i32>();
            listed(list.value_offsets(), None, adder(list.values(), element))
        }
        SparkType::Map(_, value) => {
            let map = array.as_map();
            listed(map.value_offsets(), Some(map.keys().as_string_view()), adder(map.values(), value))
        }
        SparkType::Struct(fields) => {
            let columns = array.as_struct().columns().iter().zip(fields.iter());
            let fields: Vec<_> =
                columns.map(|(column, field)| (&field.name, adder(column, &field.data_type))).collect();
            Box::new(move |builder, row| {
                let open = builder.open();
                for (name, add) in &fields {
                    builder.field(name);
                    add(builder, row)?;
                }
                builder.close(open, true)
            })
        }
        _ => with_integral!(data_type, T => plain(array, |value: T| Value::Long(value.widen()))),
    };
    let is_null = nullable(array);
    Box::new(move |builder, row| if is_null(row) { builder.add(Value::Null) } else { add(builder, row) })
}

/// Casts `variants` to `target`. What does not fit is an error, with or without ANSI mode, unless the call is a `try_`.
pub(super) fn convert(binding: &Binding, variants: &[Option<Variant>], target: &SparkType) -> Result<ArrayRef> {
    match target {
        SparkType::Variant => {
            build(variants.len(), |builder, row| Some(variants[row]?.value().and_then(|it| builder.add(it))))
        }
        _ if target.is_nested() => to_nested(binding, variants, target),
        _ => to_atomic(binding, variants, target),
    }
}

fn misfit(binding: &Binding, value: Value, target: &SparkType) -> Result<()> {
    let error = || {
        let mut json = String::new();
        value.write_json(&mut json, binding.zone).err().unwrap_or_else(|| {
            let advice = "Use `try_variant_get` or `try_cast` to get NULL for it";
            SqlError::new("INVALID_VARIANT_CAST", format!("The variant {json} is no {}. {advice}.", target.sql()))
        })
    };
    binding.fail_always::<()>(error).map(drop)
}

fn to_nested(binding: &Binding, variants: &[Option<Variant>], target: &SparkType) -> Result<ArrayRef> {
    let mut nulls = NullBufferBuilder::new(variants.len());
    let mut wholes: Vec<Option<Parts>> = Vec::with_capacity(variants.len());
    for variant in variants {
        let parts = match (variant.map_or(Ok(Value::Null), Variant::value)?, target) {
            (Value::Null, _) => None,
            (Value::Array(parts), SparkType::Array(_)) => Some(parts),
            (Value::Object(parts), SparkType::Map(..) | SparkType::Struct(_)) => Some(parts),
            (other, _) => misfit(binding, other, target).map(|()| None)?,
        };
        nulls.append(parts.is_some());
        wholes.push(parts);
    }
    let each_part = || wholes.iter().flatten().flat_map(|parts| (0..parts.len).map(move |index| (parts, index)));
    let values = |target: &SparkType| {
        let values = each_part().map(|(parts, index)| parts.get(index).map(Some)).collect::<Result<Vec<_>>>()?;
        convert(binding, &values, target).map(|values| values.to_data())
    };
    let children = match (target, target.to_arrow()) {
        (SparkType::Array(element), _) => vec![values(element)?],
        (SparkType::Map(_, value), DataType::Map(entries, _)) => {
            let keys: StringViewArray =
                each_part().map(|(parts, index)| parts.key(index).map(Some)).collect::<Result<_>>()?;
            let entries = ArrayData::builder(entries.data_type().clone()).len(keys.len());
            vec![entries.child_data(vec![keys.into(), values(value)?]).build()?]
        }
        (SparkType::Struct(fields), _) => {
            let column = |field: &crate::types::StructField| {
                let values = wholes.iter().map(|whole| whole.map_or(Ok(None), |parts| parts.find(&field.name)));
                let values = values.collect::<Result<Vec<_>>>()?;
                convert(binding, &values, &field.data_type).map(|values| values.to_data())
            };
            fields.iter().map(column).collect::<Result<_>>()?
        }
        _ => unreachable!("the target is nested"),
    };
    let mut data = ArrayData::builder(target.to_arrow()).len(wholes.len()).nulls(nulls.finish()).child_data(children);
    if !matches!(target, SparkType::Struct(_)) {
        let lengths = wholes.iter().map(|whole| whole.map_or(0, |parts| parts.len));
        data =
            data.add_buffer(datafusion::arrow::buffer::OffsetBuffer::<i32>::from_lengths(lengths).into_inner().into());
    }
    Ok(make_array(data.build()?))
}

/// Gathers the values of each type in a column, so that the ordinary cast can take each column as a whole.
fn to_atomic(binding: &Binding, variants: &[Option<Variant>], target: &SparkType) -> Result<ArrayRef> {
    let (mut groups, mut text) = (Groups::default(), String::new());
    for variant in variants {
        match variant.map_or(Ok(Value::Null), Variant::value)? {
            Value::Long(seconds) if *target == SparkType::Timestamp => groups.instant(seconds.into(), 0),
            Value::Decimal(digits, scale) if *target == SparkType::Timestamp => groups.instant(digits, scale),
            Value::Boolean(value) => groups.next(SparkType::Boolean).push(u8::from(value)),
            Value::Long(value) => groups.next(SparkType::Long).push(value),
            Value::Float(value) => groups.next(SparkType::Float).push(value),
            Value::Double(value) => groups.next(SparkType::Double).push(value),
            Value::Decimal(digits, scale) => {
                let (digits, scale) = stripped(digits, scale);
                groups.next(SparkType::Decimal(decimal::MAX_PRECISION, scale)).push(digits);
            }
            Value::String(text) => groups.next(SparkType::String).push_text(text.into()),
            Value::Binary(bytes) => groups.next(SparkType::Binary).push_binary(bytes),
            Value::Date(days) => groups.next(SparkType::Date).push(days),
            Value::Timestamp(micros) => groups.next(SparkType::Timestamp).push(micros),
            Value::TimestampNtz(micros) => groups.next(SparkType::TimestampNtz).push(micros),
            other @ (Value::Array(_) | Value::Object(_) | Value::Uuid(_)) if *target == SparkType::String => {
                text.clear();
                other.write_json(&mut text, binding.zone)?;
                groups.next(SparkType::String).push_text(text.trim_matches('"').into());
            }
            _ => groups.next(SparkType::Null).push_null(),
        }
    }
    let cast = |column: Column| {
        let (source, rows) = (column.data_type().clone(), column.len());
        if !is_allowed(&source, target, Mode::Ansi) {
            return Ok(new_null_array(&target.to_arrow(), rows));
        }
        let binding = &Binding { types: vec![source], result: target.clone(), mode: Mode::Try, ..binding.clone() };
        cast_kernel::cast(&Args { arrays: vec![column.into_array()?], rows, binding })
    };
    let result = match &groups.columns.into_iter().map(cast).collect::<Result<Vec<_>>>()?[..] {
        [] => new_null_array(&target.to_arrow(), 0),
        [only] => Arc::clone(only),
        arrays => interleave(&arrays.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &groups.places)?,
    };
    for (_, variant) in variants.iter().enumerate().filter(|(row, _)| result.is_null(*row)) {
        match variant.map_or(Ok(Value::Null), Variant::value)? {
            Value::Null => {}
            value => misfit(binding, value, target)?,
        }
    }
    Ok(result)
}

#[derive(Default)]
struct Groups {
    columns: Vec<Column>,
    /// For each row, its column and its place there.
    places: Vec<(usize, usize)>,
}

impl Groups {
    /// The column that gets the next row.
    #[inline]
    fn next(&mut self, data_type: SparkType) -> &mut Column {
        let index = self.columns.iter().position(|column| *column.data_type() == data_type).unwrap_or_else(|| {
            self.columns.push(Column::new(&data_type));
            self.columns.len() - 1
        });
        self.places.push((index, self.columns[index].len()));
        &mut self.columns[index]
    }

    /// Adds a number of seconds as a timestamp. Unlike in an ordinary cast, one that is too large does not fit.
    fn instant(&mut self, digits: i128, scale: u8) {
        let micros = match scale.checked_sub(6) {
            Some(excess) => Some(digits / decimal::pow10(excess)),
            None => digits.checked_mul(i128::from(MICROS_PER_SECOND) / decimal::pow10(scale)),
        };
        let column = self.next(SparkType::Timestamp);
        match micros.and_then(|micros| i64::try_from(micros).ok()) {
            Some(micros) => column.push(micros),
            None => column.push_null(),
        }
    }
}
