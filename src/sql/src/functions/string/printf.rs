//! `format_string`, whose formats are those of `java.util.Formatter`.

use std::fmt::Write;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray};

use super::build::{Buffer, Last, check_length, push_repeated, utf16_length, utf16_prefix};
use super::digits::Digits;
use crate::error::{Result, SqlError};
use crate::functions::args::{Args, Native, natives};
use crate::functions::call::Call;
use crate::functions::function::Function;
use crate::functions::hash::murmur3_bytes;
use crate::functions::signature::{ANY, STRING};
use crate::functions::{TypedExpr, cast};
use crate::types::decimal::write_scientific;
use crate::types::text::write_floating;
use crate::types::{Details, SparkType};

pub(super) fn function() -> Function {
    Function::scalar(&["format_string", "printf"], &[STRING, ANY], resolve)
        .optional(1)
        .variadic()
        .kernel(format_string)
        .sees_nulls()
        .can_fail()
        .nulls_by(|call| Details::new(call.args[0].details.not_null))
        .note("No `%s` of binary values, arrays or maps, `%h` of those, structs or decimals, `%a` with a precision, or `%t`.")
}

fn resolve(mut call: Call) -> Result<TypedExpr> {
    for index in 1..call.args.len() {
        if *call.arg_type(index) == SparkType::CalendarInterval {
            call.map_arg(index, |call, interval| cast(interval, &SparkType::String, call.conf))?;
        }
    }
    if let Some(format) = call.args[0].value().and_then(|format| format.try_as_str().flatten()) {
        if format.contains("%0$") {
            return Err(SqlError::new("INVALID_PARAMETER_VALUE.ZERO_INDEX", "The arguments of a format count from 1."));
        }
        if let Some(pieces) = parse(format, call.args.len()) {
            check_supported(&pieces, |arg| call.arg_type(arg))?;
        }
    }
    call.returning(SparkType::String)
}

/// A value as Spark hands it to the formatter, to which a date or a time is a number.
#[derive(Clone, Copy)]
enum Boxed<'a> {
    Null,
    Boolean(bool),
    /// With its number of bits.
    Whole(i64, u32),
    Float(f32),
    Double(f64),
    Decimal(i128, u8),
    /// A string, or the text of a struct.
    Text(&'a str),
    /// Any other value, whose text would be that of a JVM object.
    Object,
}

fn boxer<'a>(array: &'a dyn Array, data_type: &SparkType) -> Box<dyn Fn(usize) -> Boxed<'a> + 'a> {
    fn each<'a, T: Native>(
        array: &dyn Array,
        make: impl Fn(T) -> Boxed<'a> + 'a,
    ) -> Box<dyn Fn(usize) -> Boxed<'a> + 'a> {
        let values = natives::<T>(array);
        Box::new(move |row| make(values[row]))
    }
    match (data_type, array.data_type().primitive_width()) {
        (SparkType::Boolean, _) => Box::new(|row| Boxed::Boolean(array.as_boolean().value(row))),
        (SparkType::String | SparkType::Struct(_), _) => {
            let texts = array.as_string_view();
            Box::new(|row| Boxed::Text(texts.value(row)))
        }
        (SparkType::Float, _) => each(array, Boxed::Float),
        (SparkType::Double, _) => each(array, Boxed::Double),
        (&SparkType::Decimal(_, scale), _) => each(array, move |value| Boxed::Decimal(value, scale)),
        (_, Some(1)) => each(array, |value: i8| Boxed::Whole(value.into(), 8)),
        (_, Some(2)) => each(array, |value: i16| Boxed::Whole(value.into(), 16)),
        (_, Some(4)) => each(array, |value: i32| Boxed::Whole(value.into(), 32)),
        (_, Some(8)) => each(array, |value| Boxed::Whole(value, 64)),
        (SparkType::Null, _) => Box::new(|_| Boxed::Null),
        _ => Box::new(|_| Boxed::Object),
    }
}

/// Structs as Spark prints a row that it has just built: `[1,null,[a]]`. Any other array stays as it is.
fn with_rows_as_text(array: &ArrayRef, data_type: &SparkType) -> Result<ArrayRef> {
    let SparkType::Struct(fields) = data_type else { return Ok(Arc::clone(array)) };
    let parts = array.as_struct().columns().iter().zip(fields.iter());
    let parts = parts.map(|(part, field)| with_rows_as_text(part, &field.data_type)).collect::<Result<Vec<_>>>()?;
    let parts: Vec<_> = parts.iter().zip(fields.iter()).map(|(part, it)| (part, boxer(part, &it.data_type))).collect();
    let plain = Spec { arg: None, flags: "", width: 0, precision: None, conversion: b's', is_upper: false };
    let mut digits = Digits::default();
    String::build(array.len(), |row, out| {
        Ok(array.is_valid(row).then(|| {
            out.push('[');
            for (at, (part, read)) in parts.iter().enumerate() {
                out.extend((at > 0).then_some(','));
                // A field without a text is skipped, because `%s` of its struct is refused.
                let _ = plain.write(if part.is_valid(row) { read(row) } else { Boxed::Null }, &mut digits, out);
            }
            out.push(']');
        }))
    })
}

fn format_string(args: &Args) -> Result<ArrayRef> {
    let arrays = args.arrays.iter().zip(&args.types).map(|(array, kind)| with_rows_as_text(array, kind));
    let arrays = arrays.collect::<Result<Vec<_>>>()?;
    let columns = arrays.iter().zip(&args.types);
    let columns: Vec<_> = columns.map(|(array, kind)| (boxer(array, kind), array.nulls(), array.len() - 1)).collect();
    let (format, mut last, mut digits) = (args.nullable::<&str>(0), Last::default(), Digits::default());
    String::build(args.rows, |row, out| {
        let Some(format) = format(row) else { return Ok(None) };
        let misfit = || SqlError::other(format!("The format '{format}' is invalid, or does not suit its arguments."));
        let pieces = last.get(format, |format| {
            let pieces = parse(format, args.types.len()).ok_or_else(misfit)?;
            check_supported(&pieces, |arg| &args.types[arg])?;
            for spec in pieces.iter().filter_map(|(_, spec)| spec.as_ref()) {
                check_length(spec.width.max(spec.precision.unwrap_or(0)) + 512)?;
            }
            Ok(pieces)
        })?;
        for (text, spec) in pieces {
            out.push_str(text);
            let Some(spec) = spec else { continue };
            let value = match spec.arg.map(|arg| &columns[arg]) {
                Some((read, nulls, last)) if nulls.is_none_or(|it| it.is_valid(row.min(*last))) => read(row.min(*last)),
                _ => Boxed::Null,
            };
            spec.write(value, &mut digits, out).ok_or_else(misfit)?;
            check_length(out.len())?;
        }
        Ok(Some(()))
    })
}

/// One conversion, such as `%2$-8.3f`.
#[derive(Clone, Copy)]
struct Spec<'a> {
    /// Which argument of the call it takes.
    arg: Option<usize>,
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    /// In lower case.
    conversion: u8,
    is_upper: bool,
}

fn check_supported<'a>(pieces: &[(&str, Option<Spec>)], type_of: impl Fn(usize) -> &'a SparkType) -> Result<()> {
    let mut specs = pieces.iter().filter_map(|(_, spec)| *spec);
    specs.try_for_each(|spec| spec.arg.map_or(Ok(()), |arg| spec.check_supported(type_of(arg))))
}

/// Whether a value of `data_type`, or a part of it, is a JVM object whose text we do not have.
fn has_no_text(data_type: &SparkType) -> bool {
    use SparkType::{Array, Binary, CalendarInterval, Map, Variant};
    data_type.contains(|part| matches!(part, Array(_) | Map(..) | Binary | Variant | CalendarInterval))
}

/// The texts of a format, each with the conversion that follows it, if it is valid in a call of `count` arguments.
fn parse(mut rest: &str, count: usize) -> Option<Vec<(&str, Option<Spec<'_>>)>> {
    fn take<'a>(rest: &mut &'a str, wanted: &str) -> &'a str {
        let (taken, after) = rest.split_at(rest.find(|c| !wanted.contains(c)).unwrap_or(rest.len()));
        *rest = after;
        taken
    }
    let number = |digits: &str| digits.parse::<i32>().ok().map(|number| number as usize);
    let (mut pieces, mut ordinary, mut previous) = (Vec::new(), 0, None);
    while let Some((text, mut spec)) = rest.split_once('%') {
        let mut after = spec;
        let digits = take(&mut after, "0123456789");
        let mut index = None;
        if let Some(after) = after.strip_prefix('$') {
            (index, spec) = (Some(number(digits).filter(|index| *index > 0)?), after);
        }
        let flags = take(&mut spec, "-#+ 0,(<");
        let width = match take(&mut spec, "0123456789") {
            "" => 0,
            digits => number(digits)?,
        };
        let mut precision = None;
        if let Some(after) = spec.strip_prefix('.') {
            spec = after;
            precision = Some(number(take(&mut spec, "0123456789"))?);
        }
        let letter = *spec.as_bytes().first().filter(|letter| b"bBhHsScCdoxXeEfgGaAtT%n".contains(letter))?;
        let conversion = letter.to_ascii_lowercase();
        rest = spec.get(if conversion == b't' { 2 } else { 1 }..)?;
        let takes_value = !matches!(conversion, b'%' | b'n');
        if takes_value && !flags.contains('<') {
            ordinary += usize::from(index.is_none());
            previous = Some(index.unwrap_or(ordinary));
        }
        let arg = if takes_value { Some(previous.filter(|arg| *arg < count)?) } else { None };
        let spec = Spec { arg, flags, width, precision, conversion, is_upper: letter != conversion };
        pieces.push((text, Some(spec.is_valid().then_some(spec)?)));
    }
    pieces.push((rest, None));
    Some(pieces)
}

impl Spec<'_> {
    fn has(&self, flag: u8) -> bool {
        self.flags.bytes().any(|known| known == flag)
    }

    fn is_valid(&self) -> bool {
        let (flags, has_precision) = match self.conversion {
            b'b' | b'h' | b's' => ("-<", true),
            b'c' | b't' => ("-<", false),
            b'd' => ("-<+ 0,(", false),
            b'o' | b'x' => ("-<+ 0#(", false),
            b'e' => ("-<+ 0#(", true),
            b'f' => ("-<+ 0#(,", true),
            b'g' => ("-<+ 0(,", true),
            b'a' => ("-<+ 0#", true),
            b'%' => ("-", false),
            _ => ("", false),
        };
        let is_wrong = [
            self.flags.char_indices().any(|(at, flag)| !flags.contains(flag) || self.flags[..at].contains(flag)),
            self.precision.is_some() && !has_precision,
            self.width == 0 && (self.has(b'-') || self.has(b'0')),
            self.width > 0 && self.conversion == b'n',
            self.has(b'+') && self.has(b' '),
            self.has(b'-') && self.has(b'0'),
        ];
        !is_wrong.contains(&true)
    }

    fn check_supported(&self, arg: &SparkType) -> Result<()> {
        let is_refused = match self.conversion {
            b't' => arg.to_arrow().primitive_width() == Some(8) && !arg.is_floating(),
            b's' => has_no_text(arg),
            b'h' => arg.is_decimal() || arg.is_nested() || has_no_text(arg),
            b'a' => arg.is_floating() && self.precision.is_some(),
            _ => false,
        };
        let refusal = || SqlError::unsupported(format!("this `%{}` of {}", char::from(self.conversion), arg.sql()));
        if is_refused { Err(refusal()) } else { Ok(()) }
    }

    /// Gives `None` if the conversion does not suit the value.
    fn write(&self, value: Boxed, digits: &mut Digits, out: &mut String) -> Option<()> {
        let start = out.len();
        let mut is_text = true;
        match (self.conversion, value) {
            (b'%', _) => out.push('%'),
            (b'n', _) => out.push('\n'),
            (b'b', Boxed::Null | Boxed::Boolean(false)) => out.push_str("false"),
            (b'b', _) => out.push_str("true"),
            (_, Boxed::Null) => out.push_str("null"),
            (b's', Boxed::Text(text)) => out.push_str(text),
            (b's', Boxed::Boolean(value)) => out.push_str(if value { "true" } else { "false" }),
            (b's', Boxed::Whole(value, _)) => out.push_str(itoa::Buffer::new().format(value)),
            (b's', Boxed::Float(value)) => write_floating(out, value),
            (b's', Boxed::Double(value)) => write_floating(out, value),
            (b's', Boxed::Decimal(value, scale)) => write_scientific(out, value, scale),
            (b'h', _) => _ = write!(out, "{:x}", hash_code(value)?),
            (b'c', Boxed::Whole(code @ 0..=0x10ffff, ..=32)) => out.push(char::from_u32(code as u32).unwrap_or('?')),
            _ => is_text = self.write_number(value, digits, out).map(|()| false)?,
        }
        if let Some(units) = self.precision.filter(|_| is_text) {
            let (kept, is_cut) = utf16_prefix(&out[start..], units);
            out.truncate(start + kept.len());
            out.extend(is_cut.then_some('?'));
        }
        if self.is_upper && out[start..].is_ascii() {
            out[start..].make_ascii_uppercase();
        } else if self.is_upper {
            let text = out.split_off(start);
            out.push_str(&text.to_uppercase());
        }
        self.fill(out, start, if self.has(b'-') { out.len() } else { start }, ' ');
        Some(())
    }

    /// Puts `filler` in at `at`, until what was written from `start` on has the width.
    fn fill(&self, out: &mut String, start: usize, at: usize, filler: char) {
        if self.width > 0 {
            let (end, missing) = (out.len(), self.width.saturating_sub(utf16_length(&out[start..])));
            push_repeated(out, filler, missing);
            out.extend_from_within(at..end);
            out.drain(at..end);
        }
    }

    fn write_number(&self, value: Boxed, digits: &mut Digits, out: &mut String) -> Option<()> {
        let (start, is_whole) = (out.len(), matches!(self.conversion, b'd' | b'o' | b'x'));
        let (double, is_negative) = match value {
            Boxed::Whole(value, _) if self.conversion == b'd' => (0.0, value < 0),
            Boxed::Whole(..) if is_whole && !self.flags.contains(['+', ' ', '(']) => (0.0, false),
            Boxed::Float(value) if b"efga".contains(&self.conversion) => (value.into(), value.is_sign_negative()),
            Boxed::Double(value) if b"efga".contains(&self.conversion) => (value, value.is_sign_negative()),
            _ => return None,
        };
        if double.is_nan() {
            out.push_str("NaN");
            return Some(());
        }
        let is_bracketed = is_negative && self.has(b'(');
        match is_negative {
            true => out.push(if is_bracketed { '(' } else { '-' }),
            false => out.extend(self.flags.chars().find(|flag| matches!(flag, '+' | ' '))),
        }
        out.push_str(match self.conversion {
            b'a' if double.is_finite() => "0x",
            b'x' if self.has(b'#') => "0x",
            b'o' if self.has(b'#') => "0",
            _ => "",
        });
        let after_sign = out.len();
        match (self.conversion, value) {
            (b'd', Boxed::Whole(value, _)) if self.has(b',') => {
                digits.set_decimal(value.into(), 0);
                digits.push_whole(out, digits.point.max(1), 3);
            }
            (b'd', Boxed::Whole(value, _)) => out.push_str(itoa::Buffer::new().format(value.unsigned_abs())),
            (b'o', Boxed::Whole(value, bits)) => {
                _ = write!(out, "{:o}", value.cast_unsigned() << (64 - bits) >> (64 - bits))
            }
            (_, Boxed::Whole(value, bits)) => {
                _ = write!(out, "{:x}", value.cast_unsigned() << (64 - bits) >> (64 - bits))
            }
            _ if double.is_infinite() => out.push_str("Infinity"),
            (b'a', _) => write_hexadecimal(double, out),
            _ => self.write_double(double, digits, out),
        }
        out.extend(is_bracketed.then_some(')'));
        if self.has(b'0') && double.is_finite() {
            self.fill(out, start, after_sign, '0');
        }
        Some(())
    }

    /// Java rounds the digits that it prints for `value`, with ties away from zero.
    fn write_double(&self, value: f64, digits: &mut Digits, out: &mut String) {
        let precision = self.precision.unwrap_or(6) as i64;
        digits.set_double(value);
        let count = match self.conversion {
            b'f' => digits.point + precision,
            b'e' => precision + 1,
            _ => precision.max(1),
        };
        digits.round(count, true);
        let exponent = if digits.is_zero() { 0 } else { digits.point - 1 };
        let (is_scientific, places) = match self.conversion {
            b'f' => (false, precision),
            b'g' if (-4..count).contains(&exponent) => (false, count - 1 - exponent),
            _ => (true, count - 1),
        };
        digits.point = if is_scientific { 1 } else { digits.point };
        digits.push_whole(out, digits.point.max(1), if self.has(b',') { 3 } else { 0 });
        out.extend((places > 0 || self.has(b'#')).then_some('.'));
        digits.push_fraction(out, places);
        if is_scientific {
            let _ = write!(out, "e{exponent:+03}");
        }
    }
}

/// `Double.toHexString` of the magnitude, without its `0x`.
fn write_hexadecimal(value: f64, out: &mut String) {
    let (biased, fraction) = ((value.abs().to_bits() >> 52).cast_signed(), value.to_bits() << 12);
    let count = (16 - fraction.trailing_zeros() as usize / 4).max(1);
    let exponent = if value == 0.0 { 0 } else { biased.max(1) - 1023 };
    let _ = write!(out, "{}.{:0count$x}p{exponent}", biased.min(1), fraction >> (64 - 4 * count));
}

fn hash_code(value: Boxed) -> Option<u32> {
    let fold = |bits: u64| (bits ^ (bits >> 32)) as u32;
    Some(match value {
        Boxed::Boolean(value) => [1237, 1231][usize::from(value)],
        Boxed::Whole(value, 64) => fold(value.cast_unsigned()),
        Boxed::Whole(value, _) => value as u32,
        Boxed::Float(value) => if value.is_nan() { f32::NAN } else { value }.to_bits(),
        Boxed::Double(value) => fold(if value.is_nan() { f64::NAN } else { value }.to_bits()),
        Boxed::Text(text) => murmur3_bytes(text.as_bytes(), 42),
        Boxed::Null | Boxed::Decimal(..) | Boxed::Object => return None,
    })
}
