//! The parts of a pattern that stand for one character: escapes and classes.

use regex_syntax::hir::ClassUnicode;

use super::Parser;
use crate::error::Result;
use crate::functions::regexp::class;

/// What an escape stands for, if it may be in a class.
pub(super) enum Escaped {
    One(u32),
    Set(ClassUnicode),
}

impl Parser<'_> {
    /// What follows a backslash.
    pub(super) fn escape(&mut self) -> Result<Escaped> {
        let letter = *self.chars.get(self.at).ok_or_else(|| self.invalid("it ends in a backslash"))?;
        self.at += 1;
        Ok(Escaped::One(match letter {
            't' => 9,
            'n' => 10,
            'f' => 12,
            'r' => 13,
            'a' => 7,
            'e' => 27,
            'c' => u32::from(self.next()?) ^ 64,
            '0' => {
                let most = if self.peek().is_some_and(|first| first <= '3') { 3 } else { 2 };
                self.number(8, 1, most)?
            }
            'x' if self.eat('{') => match self.number(16, 1, usize::MAX)? {
                code @ ..=0x10ffff => self.expect('}').map(|()| code)?,
                _ => return Err(self.invalid("a code point is too large")),
            },
            'x' => self.number(16, 2, 2)?,
            'u' => self.utf16_escape()?,
            _ if letter.is_ascii_alphanumeric() => {
                let mut set = match letter.to_ascii_lowercase() {
                    'p' => self.property()?,
                    lower => class::predefined(lower, self.has('U'))
                        .ok_or_else(|| self.invalid(&format!(r"\{letter} has no meaning here")))?,
                };
                if letter.is_ascii_uppercase() {
                    set.negate();
                }
                return Ok(Escaped::Set(set));
            }
            _ => letter.into(),
        }))
    }

    /// The digits of `\u`, and those of a second one that completes a surrogate pair.
    fn utf16_escape(&mut self) -> Result<u32> {
        let (high, after) = (self.number(16, 4, 4)?, self.at);
        if (0xd800..0xdc00).contains(&high)
            && self.eat('\\')
            && self.eat('u')
            && let low @ 0xdc00..0xe000 = self.number(16, 4, 4)?
        {
            return Ok(0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00));
        }
        self.at = after;
        Ok(high)
    }

    fn property(&mut self) -> Result<ClassUnicode> {
        let name: String = match self.next()? {
            '{' => {
                let name = std::iter::from_fn(|| self.next_if(|c| c != '}')).collect();
                self.expect('}').map(|()| name)?
            }
            letter => letter.into(),
        };
        match class::block_name(&name) {
            Some(block) => class::block(block).ok_or_else(|| self.refusal(&format!("the block {block}"))),
            None => class::property(&name, self.has('i'), self.has('U')).ok_or_else(|| {
                let is_java = name.starts_with("java") && name.contains("Identifier");
                if is_java { self.refusal(&name) } else { self.invalid(&format!("there is no property {name}")) }
            }),
        }
    }

    /// The characters that match a range, in the cases that the flags allow.
    pub(super) fn range(&self, first: u32, last: u32) -> ClassUnicode {
        let mut set = class::range(first, last);
        if self.has('i') && self.has('u') {
            set.case_fold_simple();
        } else if self.has('i') {
            class::fold_ascii(&mut set);
        }
        set
    }

    /// What follows an opening bracket.
    pub(super) fn class(&mut self) -> Result<ClassUnicode> {
        let is_negated = self.chars.get(self.at) == Some(&'^');
        self.at += usize::from(is_negated);
        // The operands of `&&` so far, and the members of the one being read.
        let (mut operands, mut members) = (Vec::new(), None);
        while !((members.is_some() || !operands.is_empty()) && self.eat(']')) {
            let member = match self.next()? {
                '&' if self.eat('&') => {
                    operands.extend(members.take().into_iter().map(ClassUnicode::new));
                    continue;
                }
                '[' => self.nested(Self::class)?,
                first => self.class_member(first)?,
            };
            let ranges: &mut Vec<_> = members.get_or_insert_default();
            ranges.extend_from_slice(member.ranges());
            self.check_size(ranges.len() * size_of::<(char, char)>())?;
        }
        let mut set = class::range(0, char::MAX.into());
        operands.iter().chain(&members.map(ClassUnicode::new)).for_each(|operand| set.intersect(operand));
        if is_negated {
            set.negate();
        }
        Ok(set)
    }

    fn class_member(&mut self, first: char) -> Result<ClassUnicode> {
        let member = |this: &mut Self, c: char| if c == '\\' { this.escape() } else { Ok(Escaped::One(c.into())) };
        let first = match member(self, first)? {
            Escaped::One(code) => code,
            Escaped::Set(set) => return Ok(set),
        };
        if self.peek() != Some('-') || matches!(self.chars.get(self.at + 1), Some('[' | ']')) {
            return Ok(self.range(first, first));
        }
        self.at += 1;
        match self.next().and_then(|last| member(self, last))? {
            Escaped::One(last) if first <= last => Ok(self.range(first, last)),
            _ => Err(self.invalid("a range of characters ends before it starts")),
        }
    }
}
