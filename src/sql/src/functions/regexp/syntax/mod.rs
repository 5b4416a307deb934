//! Translates Java's regular expressions for the `regex` crate, or for `fancy-regex` where that cannot match them.
//!
//! Flags are applied here, and each class is written out as ranges, so that little depends on the crates' own dialect.

mod sets;

use std::fmt::Write;

use regex_syntax::hir::ClassUnicode;

use self::sets::Escaped;
use super::class;
use crate::error::{Result, SqlError};

/// How deeply groups and classes may nest.
const MAX_DEPTH: usize = 50;

/// The most bytes that a pattern may take, translated or compiled.
pub const MAX_SIZE: usize = 64 << 20;

/// Java's line terminators. With the flag `d` there is only the first.
const BREAKS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];

const NOTHING: &str = r"[^\x{0}-\x{10ffff}]";

/// It always holds, and makes `fancy-regex` backtrack. Only then is a loop's last, empty round kept, as in Java.
pub const BACKTRACK: &str = r"(?![^\x{0}-\x{10ffff}])";

/// What a quick translation takes for granted of the text, to do without look-around.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Assumptions {
    no_final_break: bool,
    one_line: bool,
    ascii: bool,
}

impl Assumptions {
    #[inline]
    pub fn hold_for(self, text: &str) -> bool {
        !((self.no_final_break && text.ends_with(BREAKS))
            || (self.one_line && (text.is_empty() || text.contains(BREAKS)))
            || (self.ascii && !text.is_ascii()))
    }
}

pub struct Translation {
    pub pattern: String,
    pub assumptions: Assumptions,
    /// The name of each capturing group, or an empty string.
    pub groups: Vec<String>,
}

/// Without `known_groups` it gives a quick translation, and with that one's count of groups, one for any text.
pub fn translate(source: &str, known_groups: Option<usize>) -> Result<Translation> {
    let result = Translation { pattern: String::new(), assumptions: Assumptions::default(), groups: Vec::new() };
    let mut parser = Parser { source, chars: unquote(source), at: 0, flags: 0, depth: 0, known_groups, result };
    parser.alternatives()?;
    if parser.at < parser.chars.len() {
        return Err(parser.invalid("a parenthesis closes no group"));
    }
    Ok(parser.result)
}

/// `source`, with an escape for each character between `\Q` and `\E`.
fn unquote(source: &str) -> Vec<char> {
    let (mut out, mut rest) = (Vec::new(), source.chars());
    while let Some(next) = rest.next() {
        if next == '\\'
            && let Some(quoted) = rest.as_str().strip_prefix('Q')
        {
            let (quoted, after) = quoted.split_once(r"\E").unwrap_or((quoted, ""));
            quoted.chars().for_each(|c| out.extend(format!(r"\x{{{:x}}}", u32::from(c)).chars()));
            rest = after.chars();
        } else {
            out.push(next);
            out.extend((next == '\\').then(|| rest.next()).flatten());
        }
    }
    out
}

/// Whether a translated pattern may match no text, as far as can be told.
pub fn may_be_empty(pattern: &str) -> bool {
    regex_syntax::parse(pattern).ok().and_then(|tree| tree.properties().minimum_len()).is_none_or(|length| length == 0)
}

/// The bit of an inline flag.
fn flag(letter: char) -> Option<u8> {
    "idmsuxUc".find(letter).map(|index| 1 << index)
}

struct Parser<'a> {
    source: &'a str,
    chars: Vec<char>,
    at: usize,
    flags: u8,
    depth: usize,
    known_groups: Option<usize>,
    result: Translation,
}

impl Parser<'_> {
    fn invalid(&self, problem: &str) -> SqlError {
        let message = format!("The regular expression '{}' is invalid: {problem}.", self.source);
        SqlError::new("INVALID_PARAMETER_VALUE.PATTERN", message)
    }

    fn refusal(&self, what: &str) -> SqlError {
        SqlError::unsupported(format!("{what} in the regular expression '{}'", self.source))
    }

    fn check_size(&self, bytes: usize) -> Result<()> {
        if bytes > MAX_SIZE { Err(self.refusal("so many characters")) } else { Ok(()) }
    }

    fn has(&self, letter: char) -> bool {
        flag(letter).is_some_and(|bit| self.flags & bit != 0)
    }

    fn breaks(&self) -> &'static [char] {
        if self.has('d') { &BREAKS[..1] } else { &BREAKS }
    }

    /// The next character, past what the flag `x` ignores.
    fn peek(&mut self) -> Option<char> {
        loop {
            match *self.chars.get(self.at)? {
                '\t'..='\r' | ' ' if self.has('x') => self.at += 1,
                '#' if self.has('x') => {
                    self.at += self.chars[self.at..].iter().take_while(|c| !self.breaks().contains(c)).count();
                }
                next => return Some(next),
            }
        }
    }

    fn next_if(&mut self, wanted: impl Fn(char) -> bool) -> Option<char> {
        self.peek().filter(|next| wanted(*next)).inspect(|_| self.at += 1)
    }

    fn next(&mut self) -> Result<char> {
        self.next_if(|_| true).ok_or_else(|| self.invalid("it ends too soon"))
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.next_if(|next| next == wanted).is_some()
    }

    fn expect(&mut self, wanted: char) -> Result<()> {
        self.eat(wanted).then_some(()).ok_or_else(|| self.invalid(&format!("'{wanted}' is missing")))
    }

    /// A number of `fewest` to `most` digits.
    fn number(&mut self, radix: u32, fewest: usize, most: usize) -> Result<u32> {
        let digits: String = std::iter::from_fn(|| self.next_if(|c| c.is_digit(radix))).take(most).collect();
        let number = i32::from_str_radix(&digits, radix).ok().filter(|_| digits.len() >= fewest);
        number.map(i32::cast_unsigned).ok_or_else(|| self.invalid("a number is missing or too large"))
    }

    fn emit(&mut self, text: &str) {
        self.result.pattern.push_str(text);
    }

    fn emit_set(&mut self, set: &ClassUnicode) {
        let out = &mut self.result.pattern;
        match set.ranges() {
            [] => out.push_str(NOTHING),
            [one] if one.len() == 1 => _ = write!(out, r"\x{{{:x}}}", u32::from(one.start())),
            ranges => {
                out.push('[');
                for range in ranges {
                    let _ = write!(out, r"\x{{{:x}}}-\x{{{:x}}}", u32::from(range.start()), u32::from(range.end()));
                }
                out.push(']');
            }
        }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.refusal(&format!("nesting deeper than {MAX_DEPTH}")));
        }
        self.depth += 1;
        parse(self).inspect(|_| self.depth -= 1)
    }

    fn alternatives(&mut self) -> Result<()> {
        while self.peek().is_some_and(|next| next != ')') {
            let start = self.result.pattern.len();
            self.check_size(start)?;
            if self.eat('|') {
                self.emit("|");
            } else if let Some(has_width) = self.atom()? {
                self.quantifier(start, has_width)?;
            }
        }
        Ok(())
    }

    /// Says whether the atom can take up text, or gives `None` if it only sets flags.
    fn atom(&mut self) -> Result<Option<bool>> {
        // Java reads a count with nothing before it as a count of nothing.
        if self.peek() == Some('{') {
            return Ok(Some(false));
        }
        let set = match self.next()? {
            '(' => return self.nested(Self::group),
            '*' | '+' | '?' => return Err(self.invalid("a quantifier follows nothing")),
            anchor @ ('^' | '$') => {
                self.anchor(anchor, self.has('m'));
                return Ok(Some(false));
            }
            '[' => self.nested(Self::class)?,
            '.' => {
                let mut set = ClassUnicode::empty();
                let excluded = if self.has('s') { &[] } else { self.breaks() };
                excluded.iter().for_each(|c| set.union(&class::range((*c).into(), (*c).into())));
                set.negate();
                set
            }
            '\\' => match self.special_escape()? {
                Some(has_width) => return Ok(Some(has_width)),
                None => match self.escape()? {
                    Escaped::One(code) => self.range(code, code),
                    Escaped::Set(set) => set,
                },
            },
            plain => self.range(plain.into(), plain.into()),
        };
        self.emit_set(&set);
        Ok(Some(true))
    }

    fn quantifier(&mut self, start: usize, has_width: bool) -> Result<()> {
        let (fewest, most) = match self.next_if(|c| "*+?{".contains(c)) {
            None => return Ok(()),
            Some('*') => (0, None),
            Some('+') => (1, None),
            Some('?') => (0, Some(1)),
            Some(_) => {
                let fewest = self.number(10, 1, usize::MAX)?;
                let most = match self.eat(',') {
                    true if self.peek() == Some('}') => None,
                    true => Some(self.number(10, 1, usize::MAX)?),
                    false => Some(fewest),
                };
                self.expect('}')?;
                (fewest, most)
            }
        };
        if most.is_some_and(|most| most < fewest) {
            return Err(self.invalid("a count ends before it starts"));
        }
        let manner = self.next_if(|c| c == '?' || c == '+');
        let mut atom = self.result.pattern.split_off(start);
        if has_width && most != Some(1) && atom.starts_with('(') && may_be_empty(&atom) {
            atom = format!("(?:{atom}{BACKTRACK})");
        }
        let count = format!("{{{fewest},{}}}", most.map(|most| most.to_string()).unwrap_or_default());
        self.emit(&match manner {
            _ if !has_width && (fewest > 0 || atom.is_empty()) => atom,
            _ if !has_width => format!("(?:{atom}|)"),
            Some('+') => format!("(?>{atom}{count})"),
            Some(_) => format!("{atom}{count}?"),
            None => atom + &count,
        });
        Ok(())
    }

    fn group(&mut self) -> Result<Option<bool>> {
        let outer_flags = self.flags;
        let opening = if !self.eat('?') {
            self.result.groups.push(String::new());
            "(".to_owned()
        } else if let Some(kind) = self.next_if(|c| ":=!>".contains(c)) {
            format!("(?{kind}")
        } else if !self.eat('<') {
            self.set_flags()?;
            if self.eat(')') {
                return Ok(None);
            }
            self.expect(':').map(|()| "(?:".to_owned())?
        } else if let Some(kind) = self.next_if(|c| c == '=' || c == '!') {
            format!("(?<{kind}")
        } else {
            let name = self.group_name()?;
            if self.result.groups.contains(&name) {
                return Err(self.invalid("two groups have the same name"));
            }
            self.result.groups.push(name);
            "(".to_owned()
        };
        self.emit(&opening);
        let start = self.result.pattern.len();
        self.alternatives()?;
        self.expect(')')?;
        let is_empty = self.result.pattern.len() == start;
        self.emit(")");
        self.flags = outer_flags;
        Ok(Some(!is_empty && !opening.ends_with(['=', '!'])))
    }

    fn set_flags(&mut self) -> Result<()> {
        let mut on = true;
        while let Some(letter) = self.next_if(|c| flag(c).is_some() || (on && c == '-')) {
            // Unicode's classes bring its cases with them.
            let bits = flag(letter).unwrap_or(0) | flag('u').filter(|_| letter == 'U').unwrap_or(0);
            self.flags = if on { self.flags | bits } else { self.flags & !bits };
            on &= letter != '-';
        }
        if self.has('c') { Err(self.refusal("the flag (?c)")) } else { Ok(()) }
    }

    fn group_name(&mut self) -> Result<String> {
        let name: String = std::iter::from_fn(|| self.next_if(|c| c.is_ascii_alphanumeric())).collect();
        self.expect('>')?;
        let is_valid = name.starts_with(|c: char| c.is_ascii_alphabetic());
        is_valid.then_some(name).ok_or_else(|| self.invalid("the name of a group must start with a letter"))
    }

    fn anchor(&mut self, anchor: char, multiline: bool) {
        let (is_quick, assumptions) = (self.known_groups.is_none(), &mut self.result.assumptions);
        assumptions.one_line |= is_quick && multiline;
        assumptions.no_final_break |= is_quick && anchor == '$';
        let end = if self.has('d') { r"\n" } else { r"[\n\r\x{85}\x{2028}\x{2029}]" };
        // A line does not end between CR and LF.
        let (pair, outside_pair) = if self.has('d') { ("", "") } else { (r"\r\n|", r"(?!(?<=\r)\n)") };
        self.emit(&match anchor {
            '^' if is_quick || !multiline => r"\A".to_owned(),
            '^' => format!(r"(?:(?:\A|(?<={end})){outside_pair}(?!\z))"),
            _ if is_quick => r"\z".to_owned(),
            _ if multiline => format!(r"(?:(?={end}|\z){outside_pair})"),
            _ => format!(r"(?:(?=(?:{pair}{end})?\z){outside_pair})"),
        });
    }

    /// Java 17 takes the letters and digits of all scripts for parts of a word, with the marks that follow them.
    fn boundary(&mut self, is_boundary: bool) {
        let letter = if is_boundary { 'b' } else { 'B' };
        let (behind, ahead) = (r"[\pL\d_]|[\pL\d]\p{Mn}+", r"(?:(?=[\pL\d_])|(?<=[\pL\d]\p{Mn}*)(?=\p{Mn}))");
        let (after_word, after_other) = if is_boundary { ('!', '=') } else { ('=', '!') };
        self.result.assumptions.ascii |= self.known_groups.is_none();
        self.emit(&match self.known_groups.is_none() || self.has('U') {
            true => format!(r"\{letter}"),
            false => format!("(?:(?<={behind})(?{after_word}{ahead})|(?<!{behind})(?{after_other}{ahead}))"),
        });
    }

    /// Takes an escape that a class cannot hold, if one is next, and says whether it can take up text.
    fn special_escape(&mut self) -> Result<Option<bool>> {
        let Some(&letter) = self.chars.get(self.at).filter(|c| "123456789ABGNRXZbkz".contains(**c)) else {
            return Ok(None);
        };
        self.at += 1;
        match letter {
            'A' | 'z' => self.emit(&format!(r"\{letter}")),
            // The library gives up at a leading `\G` that fails, even one that looks behind, as in `(?<=\G..)`.
            'G' => self.emit(r"(?!(?!\G))"),
            'Z' => self.anchor('$', false),
            'b' if self.chars[self.at..].starts_with(&['{', 'g']) => return Err(self.refusal(r"\b{g}")),
            'b' | 'B' => self.boundary(letter == 'b'),
            'R' => self.emit(r"(?:\r\n|[\n-\r\x{85}\x{2028}\x{2029}])"),
            'N' | 'X' => return Err(self.refusal(&format!(r"\{letter}"))),
            'k' => {
                let name = self.expect('<').and_then(|()| self.group_name())?;
                let index = self.result.groups.iter().position(|known| *known == name);
                self.reference(index.ok_or_else(|| self.invalid("no group has this name"))? + 1);
            }
            _ => {
                let (mut group, count) = (letter as usize - '0' as usize, self.result.groups.len());
                let longer = |group: usize, digit: char| digit.to_digit(10).map(|digit| group * 10 + digit as usize);
                while let Some(more) = self.peek().and_then(|c| longer(group, c)).filter(|more| *more <= count) {
                    (group, self.at) = (more, self.at + 1);
                }
                self.reference(group);
            }
        }
        Ok(Some(!"ABGZbz".contains(letter)))
    }

    fn reference(&mut self, group: usize) {
        match self.known_groups.is_some_and(|count| group > count) {
            true => self.emit(NOTHING),
            false => self.emit(&format!(r"(?{}:\{group})", if self.has('i') { "i" } else { "" })),
        }
    }
}
