//! `to_number` and `to_char`, whose formats are like Oracle's: `S$999,099.99`.

use datafusion::arrow::array::ArrayRef;

use super::digits::Digits;
use super::{chars, constant_text};
use crate::error::{Result, SqlError};
use crate::functions::TypedExpr;
use crate::functions::args::Args;
use crate::functions::call::Call;
use crate::functions::function::{Function, join_names};
use crate::functions::signature::{ANY, NUMERIC, STRING};
use crate::types::SparkType::{self, Binary, Decimal};
use crate::types::decimal::{fit, out_of_range, pow10};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::scalar(&["to_number"], &[STRING, STRING], |call| {
            let (precision, scale) = checked_format(&call)?.map_or((10, 0), |it| (it.whole + it.scale, it.scale));
            call.returning(SparkType::decimal(precision as u64, scale as u64)?)
        })
        .kernel(to_number)
        .can_fail(),
        Function::scalar(&["try_to_number"], &[STRING, STRING], |call| call.trying().forward("to_number")).nullable(),
        Function::scalar(&["to_char", "to_varchar"], &[ANY, ANY], resolve_to_char)
            .kernel(to_char)
            .written_by(to_char_name),
    ]
}

#[derive(Clone, Debug, PartialEq)]
enum Token {
    /// The `<` of `PR`, which goes first.
    Open,
    /// `S`.
    Sign,
    /// `MI`.
    Minus,
    Dollar,
    /// Runs of digits between commas: the length of each, and whether it must be full.
    Groups(Vec<(usize, bool)>),
    Point,
    /// The `>` of `PR`.
    Close,
    Other,
}

struct Format {
    tokens: Vec<Token>,
    /// The numbers of digits before and after the point.
    whole: usize,
    scale: usize,
}

impl Format {
    fn parse(source: &str) -> Result<Self> {
        use Token::*;
        let upper = source.to_uppercase().replace('G', ",");
        let (mut rest, mut format) = (upper.as_str(), Self { tokens: Vec::new(), whole: 0, scale: 0 });
        let (mut is_fraction, mut has_stray_comma, mut has_late_comma, mut brackets) = (false, false, false, 0);
        while let Some(first) = rest.chars().next() {
            let (token, length) = match first {
                '0' | '9' | ',' => {
                    let run = &rest[..rest.find(|c| !"09,".contains(c)).unwrap_or(rest.len())];
                    let groups = run.split(',').map(|digits| (digits.len(), digits.starts_with('0') && !is_fraction));
                    has_stray_comma |= !is_fraction && run.split(',').any(str::is_empty);
                    has_late_comma |= is_fraction && run.contains(',');
                    *if is_fraction { &mut format.scale } else { &mut format.whole } += run.replace(',', "").len();
                    (Groups(groups.collect()), run.len())
                }
                '.' | 'D' => (Point, 1),
                '$' => (Dollar, 1),
                'S' => (Sign, 1),
                _ if rest.starts_with("MI") => (Minus, 2),
                _ if rest.starts_with("PR") => (Close, 2),
                _ => (Other, first.len_utf8()),
            };
            (is_fraction, brackets) = (is_fraction || token == Point, brackets + usize::from(token == Close));
            format.tokens.push(token);
            rest = &rest[length..];
        }
        format.tokens.splice(0..0, std::iter::repeat_n(Open, brackets));
        let tokens = &format.tokens;
        let place = |wanted: Token| tokens.iter().position(|token| *token == wanted);
        let digits = tokens.iter().position(|token| matches!(token, Groups(_)));
        let is_repeated = |wanted: &Token| tokens.iter().filter(|token| *token == wanted).count() > 1;
        let (subclass, problem) = match () {
            () if source.is_empty() => ("EMPTY", "it is empty"),
            () if digits.is_none() => ("WRONG_NUM_DIGIT", "it has no digit"),
            () if digits < place(Dollar) => ("CUR_MUST_BEFORE_DIGIT", "the currency follows a digit"),
            () if place(Point).is_some() && place(Point) < place(Dollar) => {
                ("CUR_MUST_BEFORE_DEC", "the currency follows the point")
            }
            () if has_stray_comma => ("CONT_THOUSANDS_SEPS", "a comma is not between digits"),
            () if has_late_comma => ("THOUSANDS_SEPS_MUST_BEFORE_DEC", "a comma follows the point"),
            () if [Point, Sign, Minus, Dollar, Close].iter().any(is_repeated) => {
                ("WRONG_NUM_TOKEN", "a sign is repeated")
            }
            () if !is_in_order(tokens) => ("UNEXPECTED_TOKEN", "a character is out of place"),
            () => return Ok(format),
        };
        Err(SqlError::new(
            format!("INVALID_FORMAT.{subclass}"),
            format!("The format '{source}' is invalid: {problem}."),
        ))
    }

    /// The unscaled value of `text`.
    fn read(&self, mut text: &str, sizes: &mut Vec<usize>) -> Option<i128> {
        fn eat(text: &mut &str, wanted: char) -> bool {
            text.strip_prefix(wanted).map(|rest| *text = rest).is_some()
        }
        let (mut value, mut count, mut places) = (0_i128, 0, 0);
        let (mut is_negative, mut is_open, mut is_fraction) = (false, false, false);
        for token in &self.tokens {
            match token {
                Token::Open => is_open = eat(&mut text, '<'),
                Token::Sign if eat(&mut text, '+') => {}
                Token::Sign | Token::Minus => is_negative ^= eat(&mut text, '-'),
                Token::Dollar => eat(&mut text, '$').then_some(())?,
                Token::Point => is_fraction = eat(&mut text, '.'),
                Token::Close if eat(&mut text, '>') == is_open => is_negative ^= is_open,
                Token::Close | Token::Other => return None,
                Token::Groups(groups) => {
                    sizes.clear();
                    let mut size = 0;
                    while let Some(next) = text.chars().next() {
                        match chars::digit(next) {
                            Some(digit) => {
                                (value, size) = (value.checked_mul(10)?.checked_add(digit.into())?, size + 1)
                            }
                            None if next == ',' => sizes.push(std::mem::take(&mut size)),
                            None if chars::is_whitespace(next) => {}
                            None => break,
                        }
                        text = &text[next.len_utf8()..];
                    }
                    sizes.push(size);
                    let read: usize = sizes.iter().sum();
                    (count, places) = (count + read, if is_fraction { read } else { 0 });
                    let fits = |(most, is_full): &(usize, bool)| {
                        let size = sizes.pop().unwrap_or(0);
                        size == *most || (size < *most && !is_full)
                    };
                    (groups.iter().rev().all(fits) && sizes.is_empty()).then_some(())?;
                }
            }
        }
        let value = value.checked_mul(pow10((self.scale - places) as u8)).filter(|_| text.is_empty() && count > 0)?;
        Some(if is_negative { -value } else { value })
    }

    /// A number with too many digits is written with `#` for each.
    fn write(&self, digits: &Digits, is_negative: bool, out: &mut Vec<u8>) {
        let overflows = digits.point > self.whole as i64 || digits.len() - digits.point > self.scale as i64;
        let (mut index, mut is_fraction) = (digits.point - self.whole as i64, false);
        for token in &self.tokens {
            match token {
                Token::Groups(groups) => {
                    for (group, (count, is_full)) in groups.iter().enumerate() {
                        match out.last() {
                            _ if group == 0 => {}
                            Some(b'0'..=b'9') => out.push(b','),
                            _ => push_space(out),
                        }
                        for _ in 0..*count {
                            match index {
                                _ if overflows => out.push(b'#'),
                                ..0 if !is_full && !is_fraction => push_space(out),
                                _ => out.push(digits.at(index)),
                            }
                            index += 1;
                        }
                    }
                }
                Token::Point => {
                    if let Some(last @ b' ') = out.last_mut() {
                        *last = b'0';
                    }
                    out.push(b'.');
                    is_fraction = true;
                }
                Token::Dollar => out.push(b'$'),
                Token::Sign => push_sign(out, if is_negative { b'-' } else { b'+' }),
                Token::Minus if is_negative => push_sign(out, b'-'),
                Token::Minus => out.push(b' '),
                Token::Open if is_negative => out.push(b'<'),
                Token::Close if is_negative => push_sign(out, b'>'),
                Token::Close => out.extend_from_slice(b"  "),
                Token::Open | Token::Other => {}
            }
        }
        blank_lone_point(out);
    }
}

fn is_in_order(tokens: &[Token]) -> bool {
    use Token::*;
    let order: [fn(&Token) -> bool; 7] = [
        |token| *token == Open,
        |token| matches!(token, Sign | Minus),
        |token| *token == Dollar,
        |token| matches!(token, Groups(_)),
        |token| *token == Point,
        |token| matches!(token, Groups(_)),
        |token| matches!(token, Sign | Minus | Close),
    ];
    order.iter().fold(0, |at, allows| at + usize::from(tokens.get(at).is_some_and(allows))) == tokens.len()
}

/// A space goes before the signs that end `out`, so that they stay beside the digits.
fn push_space(out: &mut Vec<u8>) {
    out.insert(out.iter().rposition(|byte| !b"+-<".contains(byte)).map_or(0, |at| at + 1), b' ');
}

/// A sign goes before the spaces that end `out`.
fn push_sign(out: &mut Vec<u8>, sign: u8) {
    blank_lone_point(out);
    out.insert(out.iter().rposition(|byte| *byte != b' ').map_or(0, |at| at + 1), sign);
}

fn blank_lone_point(out: &mut [u8]) {
    if let Some(at) = out.iter().position(|byte| *byte == b'.')
        && out.get(at + 1).is_none_or(|next| *next == b' ')
    {
        out[at] = b' ';
    }
}

fn checked_format(call: &Call) -> Result<Option<Format>> {
    constant_text(call, 1)?.as_deref().map(Format::parse).transpose()
}

fn to_number(args: &Args) -> Result<ArrayRef> {
    let source = args.nullable(1)(0).unwrap_or("9");
    let (format, mut sizes) = (Format::parse(source)?, Vec::new());
    args.try_map(|text: &str| {
        let message = || format!("'{text}' does not match the format '{source}'.");
        match format.read(text, &mut sizes) {
            // Without its point, a fraction is read as a whole number, which may not fit.
            Some(value) => fit(value, (format.whole + format.scale) as u8)
                .map(Some)
                .ok_or_else(|| out_of_range(text, &args.result)),
            None => args.fail_always(|| SqlError::new("INVALID_FORMAT.MISMATCH_INPUT", message())),
        }
    })
}

fn resolve_to_char(mut call: Call) -> Result<TypedExpr> {
    let decimal = match call.arg_type(0) {
        Binary => return binary_to_char(call),
        other if other.is_datetime() => return call.forward("date_format"),
        SparkType::Float => Decimal(14, 7),
        SparkType::Double => Decimal(30, 15),
        other => other.as_decimal().map_or(Decimal(38, 18), |(precision, scale)| Decimal(precision, scale)),
    };
    if *call.arg_type(0) != SparkType::String {
        call.conform(0, NUMERIC)?;
    }
    call.coerce(0, &decimal)?;
    call.conform(1, STRING)?;
    checked_format(&call)?;
    call.returning(SparkType::String)
}

fn binary_to_char(call: Call) -> Result<TypedExpr> {
    let Some(format) = call.args[1].constant()?.filter(|_| *call.arg_type(1) == SparkType::String) else {
        return Err(SqlError::new("NON_FOLDABLE_ARGUMENT", "The format of a binary value must be a constant string."));
    };
    match format.try_as_str().flatten().map(str::to_lowercase).as_deref().map(str::trim) {
        Some(name @ ("hex" | "base64")) => call.call(name, &call.args[..1]),
        Some("utf-8") => call.forward("decode"),
        Some(other) => {
            let message = format!("The format is '{other}', and not 'base64', 'hex' or 'utf-8'.");
            Err(SqlError::new("INVALID_PARAMETER_VALUE.BINARY_FORMAT", message))
        }
        None => Err(SqlError::new("INVALID_PARAMETER_VALUE.NULL", "The format of a binary value must not be NULL.")),
    }
}

/// Spark names the call after the function that it stands for.
fn to_char_name(name: &str, args: &[(String, SparkType)]) -> String {
    let (own, args) = match args {
        [(_, Binary), (format, _)] => match format.trim().to_lowercase().as_str() {
            "hex" => ("hex", &args[..1]),
            "base64" => ("base64", &args[..1]),
            _ => ("decode", args),
        },
        [(_, first), _] if first.is_datetime() => return format!("date_format({})", join_names(args)),
        _ => return format!("to_char({})", join_names(args)),
    };
    format!("{}({})", if name == "to_char" { own } else { name }, join_names(args))
}

fn to_char(args: &Args) -> Result<ArrayRef> {
    let (format, scale) =
        (Format::parse(args.nullable(1)(0).unwrap_or("9"))?, args.types[0].as_decimal().unwrap_or_default().1);
    let (mut digits, mut bytes) = (Digits::default(), Vec::new());
    args.write(|value: i128, out: &mut String| {
        digits.set_decimal(value, scale);
        bytes.clear();
        format.write(&digits, value < 0, &mut bytes);
        out.push_str(str::from_utf8(&bytes).unwrap_or_default());
    })
}
