//! Characters as Java classes them, and letter case.

use std::sync::LazyLock;

use regex_syntax::hir::ClassUnicode;

use super::scan::ascii_length;
use crate::functions::regexp::set_of;

/// Sorts characters into a few kinds, each named by a byte.
pub struct Kinds {
    sets: Vec<(u8, ClassUnicode)>,
    ascii: Vec<u8>,
}

impl Kinds {
    pub const OTHER: u8 = b'?';

    /// The first set that has a character decides. Sets are written as between the brackets of a regular expression.
    pub fn new(sets: &[(u8, &str)]) -> Self {
        let sets = sets.iter().map(|(kind, syntax)| (*kind, set_of(syntax).expect("the set is valid"))).collect();
        let slow = Self { sets, ascii: Vec::new() };
        Self { ascii: ('\0'..='\x7f').map(|c| slow.of(c)).collect(), ..slow }
    }

    #[inline]
    pub fn of(&self, c: char) -> u8 {
        self.ascii.get(c as usize).copied().unwrap_or_else(|| self.find(c).map_or(Self::OTHER, |(kind, _)| kind))
    }

    /// The kind of `c`, and how far it is into its range.
    fn find(&self, c: char) -> Option<(u8, u32)> {
        self.sets.iter().find_map(|(kind, set)| {
            let range = set.ranges().get(set.ranges().partition_point(|range| range.end() < c))?;
            Some((*kind, u32::from(c).checked_sub(range.start().into())?))
        })
    }
}

/// Capitals, small letters and digits. Spark looks at UTF-16 units, and so finds none among the surrogates.
static MASKED: LazyLock<Kinds> =
    LazyLock::new(|| Kinds::new(&[(3, r"^\x00-\uffff"), (0, r"\p{Lu}"), (1, r"\p{Ll}"), (2, r"\d")]));

/// The value of a decimal digit of any script, if it is one UTF-16 unit.
#[inline]
pub fn digit(c: char) -> Option<u32> {
    if c.is_ascii() { c.to_digit(10) } else { MASKED.find(c).filter(|(kind, _)| *kind == 2).map(|(_, at)| at % 10) }
}

/// `Character.isWhitespace`, which leaves out the spaces that do not break.
pub fn is_whitespace(c: char) -> bool {
    matches!(c, '\x1c'..='\x1f') || (c.is_whitespace() && !matches!(c, '\u{85}' | '\u{a0}' | '\u{2007}' | '\u{202f}'))
}

/// Appends `text`, with `masks` in place of capitals, small letters, digits and other UTF-16 units.
pub fn push_masked(out: &mut String, text: &str, masks: [Option<char>; 4]) {
    let kinds = &*MASKED;
    for c in text.chars() {
        let kind = usize::from(kinds.of(c).min(3));
        out.push(masks[kind].unwrap_or(c));
        if c.len_utf16() == 2 {
            out.extend(masks[kind]);
        }
    }
}

/// For each character of up to two bytes, the one character that it becomes, if it becomes one.
type Changes = LazyLock<Vec<Option<char>>>;

fn changes<I: ExactSizeIterator<Item = char>>(change: fn(char) -> I) -> Vec<Option<char>> {
    ('\0'..'\u{800}').map(change).map(|mut changed| changed.next().filter(|_| changed.len() == 0)).collect()
}

/// Appends `text`, with each character beyond ASCII changed. `common` spares `change` its search.
#[inline(always)]
fn push_changed<I: Iterator<Item = char>>(out: &mut String, mut text: &str, common: &Changes, change: fn(char) -> I) {
    loop {
        let (run, rest) = text.split_at(ascii_length(text.as_bytes()));
        out.push_str(run);
        if rest.is_empty() {
            return;
        }
        text = rest.trim_start_matches(|c: char| !c.is_ascii());
        for c in rest[..rest.len() - text.len()].chars() {
            match common.get(c as usize) {
                Some(Some(changed)) => out.push(*changed),
                _ => out.extend(change(c)),
            }
        }
    }
}

/// Appends `text` in capitals, except that ASCII may stay as it is.
#[inline]
pub fn push_upper_beyond_ascii(out: &mut String, text: &str) {
    static UPPER: Changes = LazyLock::new(|| changes(char::to_uppercase));
    push_changed(out, text, &UPPER, char::to_uppercase);
}

/// Appends `text` in small letters, except that ASCII may stay as it is.
#[inline]
pub fn push_lower_beyond_ascii(out: &mut String, text: &str) {
    static LOWER: Changes = LazyLock::new(|| changes(char::to_lowercase));
    if ascii_length(text.as_bytes()) == text.len() {
        out.push_str(text);
    } else if text.contains('Σ') {
        // Only this letter depends on its neighbours.
        out.push_str(&text.to_lowercase());
    } else {
        push_changed(out, text, &LOWER, char::to_lowercase);
    }
}

/// Appends `text` in small letters, but for the first character and each that follows a space.
pub fn push_capitalized(out: &mut String, text: &str) {
    if text.is_ascii() {
        let mut before = b' ';
        return out.extend(text.bytes().map(|byte| {
            let is_first = std::mem::replace(&mut before, byte) == b' ';
            char::from(if is_first { byte.to_ascii_uppercase() } else { byte.to_ascii_lowercase() } & 0x7f)
        }));
    }
    for word in text.split_inclusive(' ') {
        let Some(first) = word.chars().next() else { continue };
        push_title(out, first);
        let start = out.len();
        push_lower_beyond_ascii(out, word);
        out[start..].make_ascii_lowercase();
        out.drain(start..start + first.to_lowercase().map(char::len_utf8).sum::<usize>());
    }
}

/// Title case is the upper case with all but its first letter lowered, but for a few letters.
fn push_title(out: &mut String, c: char) {
    let code = u32::from(c);
    let single = match code {
        0x1c4..=0x1cc => Some(code - (code - 0x1c4) % 3 + 1),
        0x1f1..=0x1f3 => Some(0x1f2),
        0x10d0..=0x10ff => Some(code),
        0x1f80..=0x1faf => Some(code | 8),
        0x1fb3 | 0x1fbc | 0x1fc3 | 0x1fcc | 0x1ff3 | 0x1ffc => Some(code & !15 | 12),
        _ => None,
    };
    if let Some(title) = single.and_then(char::from_u32) {
        return out.push(title);
    }
    for (index, upper) in c.to_uppercase().enumerate() {
        match upper {
            _ if index == 0 || c == 'ŉ' => out.push(upper),
            '\u{399}' => out.push('\u{345}'),
            _ => out.extend(upper.to_lowercase()),
        }
    }
}
