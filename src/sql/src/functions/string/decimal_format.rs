//! `format_number`, whose patterns are those of `java.text.DecimalFormat`.

use std::fmt::Write;
use std::iter::Peekable;
use std::str::Chars;

use datafusion::arrow::array::ArrayRef;

use super::build::{Buffer, Last, check_length};
use super::digits::Digits;
use crate::error::{Result, SqlError};
use crate::functions::args::{Args, with_floating, with_integral};
use crate::functions::args::{Floating, Integral};
use crate::functions::function::Function;
use crate::functions::signature::{NUMERIC, Takes};
use crate::types::SparkType;

/// Java gives a `DOUBLE` or an integer no more digits than these, before and after the point.
const MOST_DIGITS: (i64, i64) = (309, 340);

pub(super) fn function() -> Function {
    super::text(&["format_number"], &[NUMERIC, &[Takes::Int, Takes::String]], format_number)
        .exact()
        .can_fail()
        .nullable()
}

#[derive(Clone, Copy)]
enum Number {
    Exact(i128, u8),
    Double(f64),
}

fn format_number(args: &Args) -> Result<ArrayRef> {
    match args.types[0] {
        SparkType::Decimal(_, scale) => format_all(args, |value: i128| Number::Exact(value, scale)),
        ref float if float.is_floating() => {
            with_floating!(float, T => format_all(args, |value: T| Number::Double(Floating::widen(value))))
        }
        ref whole => {
            with_integral!(whole, T => format_all(args, |value: T| Number::Exact(Integral::widen(value).into(), 0)))
        }
    }
}

fn format_all<T: crate::functions::args::Native>(args: &Args, number: impl Fn(T) -> Number) -> Result<ArrayRef> {
    let (mut digits, is_decimal) = (Digits::default(), args.types[0].is_decimal());
    if args.types[1] == SparkType::String {
        let invalid = |source| SqlError::other(format!("'{source}' is not a pattern for numbers."));
        let mut last = Last::default();
        return args.try_write(|(value, source): (T, &str), out| {
            let format = last.get(source, |source| Format::parse(source, is_decimal).ok_or_else(|| invalid(source)))?;
            format.write(number(value), &mut digits, out);
            Ok(Some(()))
        });
    }
    let (mut format, read) = (Format::plain(), args.complete_rows());
    String::build(args.rows, |row, out| {
        let Some((value, places @ 0..)): Option<(T, i32)> = read(row) else { return Ok(None) };
        let places = if is_decimal { places.into() } else { i64::from(places).min(MOST_DIGITS.1) };
        check_length(places as usize + 64)?;
        format.fraction = (places, places);
        format.write(number(value), &mut digits, out);
        Ok(Some(()))
    })
}

struct Format {
    /// What stands before and after the digits of a positive number, and of a negative one.
    affixes: [(String, String); 2],
    /// The fewest and the most digits.
    whole: (i64, i64),
    fraction: (i64, i64),
    group: i64,
    always_has_point: bool,
    /// The fewest digits of the exponent, if there is one.
    exponent: Option<usize>,
    /// The power of ten that a per cent or a per mille sign multiplies by.
    shift: u8,
}

impl Format {
    fn plain() -> Self {
        let affixes = [(String::new(), String::new()), ("-".to_owned(), String::new())];
        Self {
            affixes,
            whole: (1, i64::MAX),
            fraction: (0, 0),
            group: 3,
            always_has_point: false,
            exponent: None,
            shift: 0,
        }
    }

    fn parse(source: &str, is_decimal: bool) -> Option<Self> {
        let mut format = Self::plain();
        if source.is_empty() {
            return Some(format);
        }
        let (mut chars, mut shift) = (source.chars().peekable(), 0);
        let prefix = affix(&mut chars, &mut shift, &mut String::new(), true)?;
        // Java counts a digit or a separator in the suffix with those before it.
        let mut layout = digit_part(&mut chars);
        if chars.next_if_eq(&'E').is_some() {
            format.exponent = Some(std::iter::from_fn(|| chars.next_if_eq(&'0')).count()).filter(|count| *count > 0);
            format.exponent.filter(|_| layout.contains(['0', '#']))?;
        }
        let suffix = affix(&mut chars, &mut shift, &mut layout, false)?;
        (format.shift, format.affixes[1]) = (shift, (format!("-{prefix}"), suffix.clone()));
        format.affixes[0] = (prefix, suffix);
        if chars.next().is_some() && chars.peek().is_some() {
            let (mut shift, mut ignored) = (0, String::new());
            let prefix = affix(&mut chars, &mut shift, &mut ignored, true)?;
            while chars.next_if(|c| "#0,.E".contains(*c)).is_some() {}
            let negative = (prefix, affix(&mut chars, &mut shift, &mut ignored, false)?);
            chars.next().is_none().then_some(())?;
            if negative != format.affixes[0] {
                format.affixes[1] = negative;
            }
        }
        format.set_layout(&layout)?;
        if !is_decimal {
            format.whole.0 = format.whole.0.min(MOST_DIGITS.0);
            format.fraction = (format.fraction.0.min(MOST_DIGITS.1), format.fraction.1.min(MOST_DIGITS.1));
        }
        Some(format)
    }

    /// Reads digits and separators: optional digits, then zeros, then optional digits after the point.
    fn set_layout(&mut self, layout: &str) -> Option<()> {
        let (whole, fraction) = layout.split_once('.').map_or((layout, None), |(whole, rest)| (whole, Some(rest)));
        let count = |text: &str, wanted: &str| text.chars().filter(|c| wanted.contains(*c)).count() as i64;
        let (all, before) = (layout.replace([',', '.'], ""), count(whole, "#0"));
        let (mut optional, mut zeros) = (all.find('0').unwrap_or(all.len()) as i64, count(&all, "0"));
        if zeros == 0 && optional > 0 && fraction.is_some() {
            (optional, zeros) = (before.max(1) - 1, 1);
        }
        let is_valid = !all.trim_matches('#').contains('#')
            && (optional..=optional + zeros).contains(&before)
            && !whole.ends_with(',')
            && !fraction.is_some_and(|fraction| fraction.contains('.'));
        self.whole = (before - optional, if self.exponent.is_some() { before } else { i64::MAX });
        self.fraction = (optional + zeros - before, all.len() as i64 - before);
        self.group = match fraction.filter(|fraction| fraction.contains(',')) {
            Some(_) => return None,
            None => whole.rsplit_once(',').map_or(0, |(_, last)| last.len() as i64),
        };
        self.always_has_point = fraction.is_some() && (before == 0 || self.fraction.1 == 0);
        is_valid.then_some(())
    }

    fn write(&self, number: Number, digits: &mut Digits, out: &mut String) {
        let (is_negative, double) = match number {
            Number::Double(value) if value.is_nan() => return out.push_str("NaN"),
            Number::Double(value) => (value.is_sign_negative(), Some(value * f64::from(10_u16.pow(self.shift.into())))),
            Number::Exact(value, scale) => {
                digits.set_decimal(value, scale);
                digits.point += if value == 0 { 0 } else { self.shift.into() };
                (value < 0, None)
            }
        };
        let (prefix, suffix) = &self.affixes[usize::from(is_negative)];
        out.push_str(prefix);
        if double.is_some_and(f64::is_infinite) {
            out.push('∞');
        } else {
            self.round(digits, double);
            match self.exponent {
                Some(width) => self.write_scientific(digits, width, out),
                None => self.write_fixed(digits, out),
            }
        }
        out.push_str(suffix);
    }

    /// Rounds to the even neighbour. Digits that end in a 5 may stand for a `double` that is on one side of the tie.
    fn round(&self, digits: &mut Digits, double: Option<f64>) {
        double.inspect(|value| digits.set_double(*value));
        let count = self.fraction.1 + if self.exponent.is_some() { self.whole.1 } else { digits.point };
        // With its usual pattern, `#,##0.###`, Java takes a shortcut that is always exact.
        let is_usual = (self.whole.0, self.group, self.fraction) == (1, 3, (0, 3));
        match double {
            // The digits of a whole number are never taken for a tie.
            Some(value) if value.fract() == 0.0 && value.abs() < i64::MAX as f64 => digits.round(count, true),
            Some(value) if digits.is_tie(count) && count > 0 => digits.set_rounded(value, count),
            // 0.05, 0.005 and 0.0005 are above the tie, but Java takes those below 0.001 for exact.
            Some(_) if count == 0 => digits.round(0, matches!(digits.point, -2 | -1) || is_usual),
            _ => digits.round(count, digits.at(count - 1) % 2 == 1),
        }
    }

    fn write_fixed(&self, digits: &Digits, out: &mut String) {
        let (whole, places) = (digits.point.max(self.whole.0), (digits.len() - digits.point).max(self.fraction.0));
        digits.push_whole(out, whole.max((places == 0).into()), self.group);
        if places > 0 || self.always_has_point {
            out.push('.');
            digits.push_fraction(out, places);
        }
    }

    fn write_scientific(&self, digits: &Digits, width: usize, out: &mut String) {
        let (fewest, most) = self.whole;
        // With optional digits before the point, the exponent is a multiple of their number.
        let (exponent, fewest_whole) = match most > 1 && most > fewest {
            true => ((digits.point - 1).div_euclid(most) * most, 1),
            false => (digits.point - fewest, fewest),
        };
        let (whole, exponent) = if digits.is_zero() { (fewest_whole, 0) } else { (digits.point - exponent, exponent) };
        let count = digits.len().max(fewest + self.fraction.0).max(whole);
        for index in 0..count {
            out.extend((index == whole).then_some('.').into_iter().chain([char::from(digits.at(index))]));
        }
        out.extend((self.always_has_point && count == whole).then_some('.'));
        let _ = write!(out, "E{}{:0width$}", if exponent < 0 { "-" } else { "" }, exponent.abs());
    }
}

fn digit_part(chars: &mut Peekable<Chars>) -> String {
    std::iter::from_fn(|| chars.next_if(|c| "#0,.".contains(*c))).collect()
}

/// Reads a prefix up to the digits, or a suffix up to a semicolon. Digits in a suffix are added to `layout`.
fn affix(chars: &mut Peekable<Chars>, shift: &mut u8, layout: &mut String, is_prefix: bool) -> Option<String> {
    let (mut text, mut is_quoted) = (String::new(), false);
    while let Some(next) = chars.next_if(|c| is_quoted || !if is_prefix { "#0,." } else { ";" }.contains(*c)) {
        match next {
            '\'' if chars.next_if_eq(&'\'').is_some() => text.push('\''),
            '\'' => is_quoted = !is_quoted,
            _ if is_quoted => text.push(next),
            ';' => return None,
            '#' | '0' | ',' | '.' => layout.push(next),
            '¤' => text.push_str(if chars.next_if_eq(&'¤').is_some() { "USD" } else { "$" }),
            '%' | '‰' => {
                (std::mem::replace(shift, if next == '%' { 2 } else { 3 }) == 0).then_some(())?;
                text.push(next);
            }
            _ => text.push(next),
        }
    }
    (!is_quoted).then_some(text)
}
