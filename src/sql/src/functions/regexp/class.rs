//! The sets of characters that Java's regular expressions have names for.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

/// The set that `syntax` stands for between brackets in the `regex` crate.
pub fn set_of(syntax: &str) -> Option<ClassUnicode> {
    match regex_syntax::parse(&format!("[{syntax}]")).ok()?.into_kind() {
        HirKind::Class(Class::Unicode(set)) => Some(set),
        HirKind::Literal(bytes) => str::from_utf8(&bytes.0).ok()?.chars().next().map(|c| range(c.into(), c.into())),
        _ => Some(ClassUnicode::empty()),
    }
}

/// The characters from `first` to `last`. Surrogates are in no text, and are left out.
pub fn range(first: u32, last: u32) -> ClassUnicode {
    let (first, last) = (char::from_u32(first).unwrap_or('\u{e000}'), char::from_u32(last).unwrap_or('\u{d7ff}'));
    ClassUnicode::new((first <= last).then(|| ClassUnicodeRange::new(first, last)))
}

/// Adds the other case of each ASCII letter in `set`.
pub fn fold_ascii(set: &mut ClassUnicode) {
    let letters = ClassUnicode::new([ClassUnicodeRange::new('A', 'Z'), ClassUnicodeRange::new('a', 'z')]);
    let mut folded = set.clone();
    folded.intersect(&letters);
    folded.case_fold_simple();
    folded.intersect(&letters);
    set.union(&folded);
}

/// The set of `\d`, `\s`, `\w`, `\h` or `\v`.
pub fn predefined(letter: char, unicode: bool) -> Option<ClassUnicode> {
    set_of(match (letter, unicode) {
        ('d', false) => "0-9",
        ('d', true) => r"\d",
        ('s', false) => r"\t-\r ",
        ('s', true) => r"\s",
        ('w', false) => "0-9A-Za-z_",
        ('w', true) => r"\w",
        ('h', _) => r"\t\p{Zs}\u{180e}",
        ('v', _) => r"\n-\r\u{85}\u{2028}\u{2029}",
        _ => return None,
    })
}

const CATEGORIES: &str = "L Lu Ll Lt Lm Lo LC M Mn Me Mc N Nd Nl No Z Zs Zl Zp C Cc Cf Co Cn P Pd Ps Pe Pc Po Pi Pf S \
                          Sm Sc Sk So";

/// The POSIX classes: their names, and their members in Unicode.
const POSIX: [(&str, &str); 12] = [
    ("Lower", r"\p{Lowercase}"),
    ("Upper", r"\p{Uppercase}"),
    ("Alpha", r"\p{Alphabetic}"),
    ("Digit", r"\d"),
    ("Alnum", r"\p{Alphabetic}\d"),
    ("Punct", r"\pP"),
    ("Graph", r"^\pZ\p{Cc}\p{Cn}"),
    ("Print", r"^\p{Zl}\p{Zp}\p{Cc}\p{Cn}"),
    ("Blank", r"\t\p{Zs}"),
    ("Cntrl", r"\p{Cc}"),
    ("XDigit", r"\d\p{Hex_Digit}"),
    ("Space", r"\s"),
];

/// Properties that follow `Is`, in any case.
const BINARY: [(&str, &str); 14] = [
    ("alphabetic", r"\p{Alphabetic}"),
    ("assigned", r"\P{Cn}"),
    ("control", r"\p{Cc}"),
    ("hexdigit", r"\d\p{Hex_Digit}"),
    ("ideographic", r"\p{Ideographic}"),
    ("joincontrol", r"\p{Join_Control}"),
    ("letter", r"\pL"),
    ("lowercase", r"\p{Lowercase}"),
    ("noncharactercodepoint", r"\p{Noncharacter_Code_Point}"),
    ("punctuation", r"\pP"),
    ("titlecase", r"\p{Lt}"),
    ("uppercase", r"\p{Uppercase}"),
    ("whitespace", r"\s"),
    ("word", r"\w"),
];

const JAVA: [(&str, &str); 18] = [
    ("ASCII", r"\x00-\x7f"),
    ("L1", r"\x00-\xff"),
    ("LD", r"\pL\d"),
    ("Cs", "a&&b"),
    ("all", r"\s\S"),
    ("javaLowerCase", r"\p{Lowercase}"),
    ("javaUpperCase", r"\p{Uppercase}"),
    ("javaTitleCase", r"\p{Lt}"),
    ("javaAlphabetic", r"\p{Alphabetic}"),
    ("javaIdeographic", r"\p{Ideographic}"),
    ("javaDigit", r"\d"),
    ("javaDefined", r"\P{Cn}"),
    ("javaLetter", r"\pL"),
    ("javaLetterOrDigit", r"\pL\d"),
    ("javaSpaceChar", r"\pZ"),
    ("javaWhitespace", r"\t-\r\x1c-\x1f[\pZ--[\xa0\u{2007}\u{202f}]]"),
    ("javaISOControl", r"\p{Cc}"),
    ("javaMirrored", r"\p{Bidi_Mirrored}"),
];

/// The blocks of Unicode that are supported.
const BLOCKS: [(&str, u32, u32); 20] = [
    ("basiclatin", 0, 0x7f),
    ("latin1supplement", 0x80, 0xff),
    ("latinextendeda", 0x100, 0x17f),
    ("latinextendedb", 0x180, 0x24f),
    ("combiningdiacriticalmarks", 0x300, 0x36f),
    ("greek", 0x370, 0x3ff),
    ("cyrillic", 0x400, 0x4ff),
    ("hebrew", 0x590, 0x5ff),
    ("arabic", 0x600, 0x6ff),
    ("devanagari", 0x900, 0x97f),
    ("thai", 0xe00, 0xe7f),
    ("generalpunctuation", 0x2000, 0x206f),
    ("currencysymbols", 0x20a0, 0x20cf),
    ("cjksymbolsandpunctuation", 0x3000, 0x303f),
    ("hiragana", 0x3040, 0x309f),
    ("katakana", 0x30a0, 0x30ff),
    ("cjkunifiedideographs", 0x4e00, 0x9fff),
    ("hangulsyllables", 0xac00, 0xd7af),
    ("halfwidthandfullwidthforms", 0xff00, 0xffef),
    ("emoticons", 0x1f600, 0x1f64f),
];

/// The name of a block in `name`, which stands between the braces of `\p{}`.
pub fn block_name(name: &str) -> Option<&str> {
    match name.split_once('=') {
        Some((key, block)) => matches!(&*key.to_lowercase(), "blk" | "block").then_some(block),
        None => name.strip_prefix("In"),
    }
}

pub fn block(name: &str) -> Option<ClassUnicode> {
    let name = name.to_lowercase().replace([' ', '_', '-'], "");
    BLOCKS.iter().find(|(known, ..)| *known == name).map(|(_, first, last)| range(*first, *last))
}

/// The set of `\p{name}`, if it is not a block.
pub fn property(name: &str, ignore_case: bool, unicode: bool) -> Option<ClassUnicode> {
    let find = |table: &[(&str, &str)], name: &str| {
        table.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, syntax)| (*syntax).to_owned())
    };
    let general = |name: &str| match name {
        _ if CATEGORIES.split(' ').any(|known| known == name) => Some(format!(r"\p{{gc={name}}}")),
        _ if POSIX.iter().any(|(known, _)| *known == name) => Some(format!("[:{}:]", name.to_lowercase())),
        _ => JAVA.iter().find(|(known, _)| *known == name).map(|(_, syntax)| (*syntax).to_owned()),
    };
    let script =
        |name: &str| name.chars().all(|c| c.is_ascii_alphabetic() || c == '_').then(|| format!(r"\p{{sc={name}}}"));
    let syntax = match (name.split_once('='), name.strip_prefix("Is")) {
        (Some((key, value)), _) => match &*key.to_lowercase() {
            "sc" | "script" => script(value),
            "gc" | "general_category" => general(value),
            _ => None,
        },
        (_, Some(name)) => find(&BINARY, &name.replace('_', ""))
            .or_else(|| find(&POSIX, name))
            .or_else(|| general(name))
            .or_else(|| script(name)),
        _ => find(&POSIX, name).filter(|_| unicode).or_else(|| general(name)),
    }?;
    set_of(match &*syntax {
        r"\p{gc=Lu}" | r"\p{gc=Ll}" | r"\p{gc=Lt}" if ignore_case => r"\p{LC}",
        r"\p{Lowercase}" | r"\p{Uppercase}" | r"\p{Lt}" if ignore_case => r"\p{Cased}",
        "[:lower:]" | "[:upper:]" if ignore_case => "[:alpha:]",
        syntax => syntax,
    })
}
