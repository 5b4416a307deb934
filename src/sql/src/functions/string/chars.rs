//! Characters as Java classes them, and letter case.

use std::sync::LazyLock;

use regex_syntax::hir::ClassUnicode;

use crate::functions::regexp::set_of;

static UPPER: LazyLock<ClassUnicode> = LazyLock::new(|| category("Lu"));
static LOWER: LazyLock<ClassUnicode> = LazyLock::new(|| category("Ll"));
static DIGITS: LazyLock<ClassUnicode> = LazyLock::new(|| category("Nd"));

fn category(name: &str) -> ClassUnicode {
    set_of(&format!(r"\p{{{name}}}&&\x00-\uffff")).expect("Unicode has this category")
}

/// How far `c` is into its range in `set`, if it is in one.
fn offset_in(set: &ClassUnicode, c: char) -> Option<u32> {
    let range = set.ranges().get(set.ranges().partition_point(|range| range.end() < c))?;
    u32::from(c).checked_sub(range.start().into())
}

/// The value of a decimal digit of any script, if it is one UTF-16 unit.
#[inline]
pub fn digit(c: char) -> Option<u32> {
    if c.is_ascii() { c.to_digit(10) } else { offset_in(&DIGITS, c).map(|offset| offset % 10) }
}

/// `Character.isWhitespace`, which leaves out the spaces that do not break.
pub fn is_whitespace(c: char) -> bool {
    matches!(c, '\x1c'..='\x1f') || (c.is_whitespace() && !matches!(c, '\u{85}' | '\u{a0}' | '\u{2007}' | '\u{202f}'))
}

/// Appends `text`, with `masks` in place of capitals, small letters, digits and other UTF-16 units.
pub fn push_masked(out: &mut String, text: &str, masks: [Option<char>; 4]) {
    for c in text.chars() {
        let kind = match c {
            'A'..='Z' => 0,
            'a'..='z' => 1,
            '0'..='9' => 2,
            '\0'..='\x7f' => 3,
            _ => [&UPPER, &LOWER, &DIGITS].iter().position(|set| offset_in(set, c).is_some()).unwrap_or(3),
        };
        out.push(masks[kind].unwrap_or(c));
        if c.len_utf16() == 2 {
            out.extend(masks[kind]);
        }
    }
}

#[inline]
pub fn push_upper(out: &mut String, text: &str) {
    let start = out.len();
    if text.is_ascii() {
        out.push_str(text);
        out[start..].make_ascii_uppercase();
    } else {
        out.extend(text.chars().flat_map(char::to_uppercase));
    }
}

#[inline]
pub fn push_lower(out: &mut String, text: &str) {
    let start = out.len();
    if text.is_ascii() {
        out.push_str(text);
        out[start..].make_ascii_lowercase();
    } else if text.contains('Σ') {
        // Only this letter depends on its neighbours.
        out.push_str(&text.to_lowercase());
    } else {
        out.extend(text.chars().flat_map(char::to_lowercase));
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
        push_lower(out, word);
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
