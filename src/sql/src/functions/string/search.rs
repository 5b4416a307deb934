//! Functions that look for one string in another, or compare two.

use datafusion::arrow::array::ArrayRef;
use memchr::memmem::{self, Finder, FinderRev};

use super::build::{Last, check_length, push_short};
use super::scan::{Needle, char_count};
use super::{chars, number, of_one_kind, offset_of, text};
use crate::error::{Result, SqlError};
use crate::functions::TypedExpr;
use crate::functions::args::Args;
use crate::functions::function::Function;
use crate::functions::signature::{ANY, INT, STRING};
use crate::types::Details;
use crate::types::SparkType::{Binary, Boolean};

pub(super) fn functions() -> Vec<Function> {
    let test = |names, kernel| {
        Function::scalar(names, &[ANY, ANY], |call| of_one_kind(call, 0)?.returning(Boolean))
            .kernel(kernel)
            .nulls_by(|call| Details::new(call.has_no_null() && *call.arg_type(0) != Binary))
    };
    vec![
        test(&["contains"], |args| match args.types[0] {
            Binary => args.map(|(all, part): (&[u8], &[u8])| memmem::find(all, part).is_some()),
            _ => {
                let mut last = Last::default();
                args.try_map(|(text, part): (&[u8], &str)| Ok(Some(last.get(part, needle)?.find(text).is_some())))
            }
        }),
        test(&["startswith"], |args| args.map(|(all, part): (&[u8], &[u8])| all.starts_with(part))),
        test(&["endswith"], |args| args.map(|(all, part): (&[u8], &[u8])| all.ends_with(part))),
        number(&["instr"], &[STRING, STRING], |args| {
            let mut last = Last::default();
            args.try_map(|(text, part)| Ok(Some(locate(text, last.get(part, needle)?, 1))))
        }),
        number(&["locate", "position"], &[STRING, STRING, INT], |args| {
            let (part, text, from, mut last) = (args.nullable(0), args.nullable(1), args.nullable(2), Last::default());
            args.collect(|row| match (text(row).zip(part(row)), from(row)) {
                (_, None) => Ok(Some(0)),
                (None, _) => Ok(None),
                (Some((text, part)), Some(from)) => Ok(Some(locate(text, last.get(part, needle)?, from))),
            })
        })
        .defaults([TypedExpr::int(1)])
        .sees_nulls()
        .nulls_by(|call| Details::new(call.args[..2].iter().all(|arg| arg.details.not_null))),
        number(&["find_in_set"], &[STRING, STRING], |args| {
            args.map(|(word, list): (&[u8], &[u8])| {
                list.split(|byte| *byte == b',').position(|item| item == word).map_or(0, |index| index as i32 + 1)
            })
        }),
        text(&["substring_index"], &[STRING, STRING, INT], substring_index),
        text(&["split_part"], &[STRING, STRING, INT], split_part).can_fail().nullable(),
        text(&["replace"], &[STRING, STRING, STRING], replace).defaults([TypedExpr::string("")]),
        text(&["translate"], &[STRING, STRING, STRING], translate),
        number(&["levenshtein"], &[STRING, STRING, INT], |args| {
            let (mut distances, limit) = (Distances::default(), args.arrays.get(2).map(|_| args.nullable(2)));
            let read = args.complete_rows();
            args.collect(|row| {
                let most = limit.as_ref().and_then(|limit| limit(row)).unwrap_or(i32::MAX);
                Ok(read(row).map(|(left, right)| distances.within(left, right, most).unwrap_or(-1)))
            })
        })
        .optional(1),
        text(&["soundex"], &[STRING], |args| args.write(soundex)).exact(),
        Function::simple(&["luhn_check"], &[STRING], Boolean, |args| {
            args.map(|text: &str| {
                let term =
                    |(c, factor)| chars::digit(c).map(|digit| u64::from(digit * factor)).map(|n| n / 10 + n % 10);
                let sum: Option<u64> = text.chars().rev().zip([1, 2].into_iter().cycle()).map(term).sum();
                !text.is_empty() && sum.is_some_and(|sum| sum % 10 == 0)
            })
        })
        .nullable(),
    ]
}

fn needle(part: &str) -> Result<Needle> {
    Ok(Needle::new(part.as_bytes()))
}

/// The position of `part` in `text`, at or after the position `from`, or 0.
#[inline(always)]
fn locate(text: &str, part: &Needle, from: i32) -> i32 {
    if from < 1 || part.bytes().is_empty() {
        return (from >= 1).into();
    }
    let rest = if from == 1 { text } else { &text[offset_of(text, from as usize - 1)..] };
    part.find(rest.as_bytes()).map_or(0, |offset| from + char_count(&rest[..offset]) as i32)
}

/// What precedes the `count`-th `mark`, or follows it when counting back from the end. Marks may overlap.
fn substring_index(args: &Args) -> Result<ArrayRef> {
    let mut last = Last::default();
    args.try_map(|(text, mark, count): (&str, &str, i32)| {
        let (ahead, back) = last.get(mark, |mark| Ok((Finder::new(mark), FinderRev::new(mark))))?;
        let (bytes, index) = (text.as_bytes(), (count.unsigned_abs() as usize).saturating_sub(1));
        let next = |at: &usize| ahead.find(&bytes[at + 1..]).map(|offset| at + 1 + offset);
        let previous = |at: &usize| back.rfind(&bytes[..at + mark.len() - 1]);
        Ok(Some(match count {
            _ if count == 0 || mark.is_empty() => "",
            1.. => std::iter::successors(ahead.find(bytes), next).nth(index).map_or(text, |at| &text[..at]),
            _ => std::iter::successors(back.rfind(bytes), previous)
                .nth(index)
                .map_or(text, |at| &text[at + mark.len()..]),
        }))
    })
}

fn split_part(args: &Args) -> Result<ArrayRef> {
    let mut last = Last::default();
    args.try_map(|(text, mark, part): (&str, &str, i32)| {
        let finder = last.get(mark, needle)?;
        let marks = || finder.find_all(text.as_bytes());
        let index = match part {
            0 => return Err(SqlError::new("INVALID_INDEX_OF_ZERO", "The index 0 is invalid: parts count from 1.")),
            i32::MIN => return Err(SqlError::other("The index of the part has no magnitude as an INT.")),
            1.. => Some(part as usize - 1),
            _ => (marks().count() + 1).checked_sub(part.unsigned_abs() as usize),
        };
        let mut marks = marks();
        let start = index.and_then(|index| if index == 0 { Some(0) } else { Some(marks.nth(index - 1)? + mark.len()) });
        Ok(Some(start.map_or("", |start| &text[start..marks.next().unwrap_or(text.len())])))
    })
}

fn replace(args: &Args) -> Result<ArrayRef> {
    let mut last = Last::default();
    args.try_write(|(text, old, new): (&str, &str, &str), out: &mut String| {
        let mut copied = 0;
        for at in last.get(old, needle)?.find_all(text.as_bytes()) {
            out.push_str(&text[std::mem::replace(&mut copied, at + old.len())..at]);
            push_short(out, new);
            check_length(out.len())?;
        }
        out.push_str(&text[copied..]);
        Ok(Some(()))
    })
}

fn translate(args: &Args) -> Result<ArrayRef> {
    let mut last = Last::default();
    args.try_write(|(text, from, to): (&str, &str, &str), out: &mut String| {
        let (ascii, others) = last.get((from, to), |_| {
            // Spark marks a character to delete with NUL, so one that maps to NUL goes too.
            let news = to.chars().map(|new| (new != '\0').then_some(new)).chain(std::iter::repeat(None));
            let mut pairs: Vec<_> = from.chars().zip(news).collect();
            pairs.sort_by_key(|(old, _)| *old);
            pairs.dedup_by_key(|(old, _)| *old);
            let mut ascii: [_; 128] = std::array::from_fn(|code| Some(char::from(code as u8)));
            pairs.iter().filter(|(old, _)| old.is_ascii()).for_each(|(old, new)| ascii[*old as usize] = *new);
            Ok((ascii, pairs))
        })?;
        let other = |old| others.binary_search_by_key(&old, |(old, _)| *old).map_or(Some(old), |index| others[index].1);
        out.extend(text.chars().filter_map(|old| ascii.get(old as usize).copied().unwrap_or_else(|| other(old))));
        Ok(Some(()))
    })
}

/// Room for computing edit distances.
#[derive(Default)]
struct Distances {
    /// For each byte, a bit for each place where the shorter string has it.
    places: Vec<u64>,
    row: Vec<usize>,
}

impl Distances {
    fn within(&mut self, left: &str, right: &str, most: i32) -> Option<i32> {
        let (short, long) = if left.len() <= right.len() { (left, right) } else { (right, left) };
        let distance = match (1..=64).contains(&short.len()) && short.is_ascii() && long.is_ascii() {
            true => self.by_bits(short.as_bytes(), long.as_bytes()),
            false => self.by_rows(short, long, usize::try_from(most).ok()?)?,
        };
        Some(distance as i32).filter(|distance| *distance <= most)
    }

    /// Myers's algorithm, which holds a whole column of differences in two words.
    fn by_bits(&mut self, short: &[u8], long: &[u8]) -> usize {
        self.places.resize(256, 0);
        short.iter().enumerate().for_each(|(place, byte)| self.places[usize::from(*byte)] |= 1 << place);
        let (mut up, mut down, mut distance, last) = (u64::MAX, 0, short.len(), 1 << (short.len() - 1));
        for byte in long {
            let equal = self.places[usize::from(*byte)];
            let same = ((equal & up).wrapping_add(up) ^ up) | equal | down;
            let (more, less) = (down | !(same | up), up & same);
            distance = distance + usize::from(more & last != 0) - usize::from(less & last != 0);
            (up, down) = (less << 1 | !(same | more << 1 | 1), same & (more << 1 | 1));
        }
        short.iter().for_each(|byte| self.places[usize::from(*byte)] = 0);
        distance
    }

    /// It gives up once the distance must be more than `most`.
    fn by_rows(&mut self, short: &str, long: &str, most: usize) -> Option<usize> {
        self.row.clear();
        self.row.extend(0..=char_count(short));
        for (done, theirs) in long.chars().enumerate() {
            let mut diagonal = std::mem::replace(&mut self.row[0], done + 1);
            let (mut before, mut least) = (done + 1, done + 1);
            for (ours, cell) in short.chars().zip(&mut self.row[1..]) {
                before = (diagonal + usize::from(ours != theirs)).min(before.min(*cell) + 1);
                (diagonal, least) = (std::mem::replace(cell, before), least.min(before));
            }
            (least <= most).then_some(())?;
        }
        self.row.last().copied()
    }
}

fn soundex(text: &str, out: &mut String) {
    // A vowel is 0, and parts equal codes. H and W are 7, and do not.
    let code = |byte: u8| match byte.to_ascii_uppercase() {
        letter @ b'A'..=b'Z' => b"01230127022455012623017202"[usize::from(letter - b'A')],
        _ => b'0',
    };
    let Some(first) = text.bytes().next().filter(u8::is_ascii_alphabetic) else { return out.push_str(text) };
    let mut before = code(first);
    let codes = text.bytes().skip(1).map(code).filter(|code| *code != b'7');
    let codes = codes.filter(|code| std::mem::replace(&mut before, *code) != *code && *code != b'0');
    out.extend(std::iter::once(first.to_ascii_uppercase()).chain(codes).chain(*b"000").take(4).map(char::from));
}
