//! An XML document as a list of nodes, in the order of its text.
//!
//! As in Spark, a prefix is just a part of a name and needs no declaration. A DTD is never read, so there are no
//! entities but the five that XML has, and nothing outside the text is reached. Nothing here recurses.

use std::ops::Range;

use crate::error::{Result, SqlError};

/// The most attributes of an element, as in Spark's `from_xml`.
const MAX_ATTRIBUTES: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Root,
    /// Its attributes follow it, then its content, and then its `End`.
    Element,
    Attribute,
    /// All the text and CDATA sections that stand together.
    Text,
    Comment,
    Instruction,
    End,
    /// A fault in text, which `from_xml` reads on past.
    Flaw,
}

pub(super) struct Node<'a> {
    pub(super) kind: Kind,
    pub(super) name: &'a str,
    value: Range<usize>,
    /// Where the first section of the value ends.
    first_end: usize,
    pub(super) parent: usize,
    /// The node after all that belongs to this one.
    pub(super) after: usize,
}

/// Which of Spark's two parsers is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    /// That of `from_xml`, which stops at the end of the first element.
    Stream,
    /// That of XPath, which sorts attributes and leaves out those that declare prefixes.
    Tree,
}

pub(super) struct Document<'a> {
    /// If the document breaks off, or has a fault in its markup, they stop there.
    pub(super) nodes: Vec<Node<'a>>,
    values: String,
    dialect: Dialect,
    rest: &'a str,
    /// The innermost element that is open, or the root.
    open: usize,
}

pub(super) fn local_name(name: &str) -> &str {
    name.rsplit_once(':').map_or(name, |(_, local)| local)
}

pub(super) fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | '\r')
}

/// The name that `text` starts with, which is empty if there is none.
pub(super) fn leading_name(text: &str, has_colons: bool) -> &str {
    let can_start = |c: char| c.is_alphabetic() || c == '_' || (c == ':' && has_colons);
    let can_follow = |c: char| can_start(c) || matches!(c, '0'..='9' | '-' | '.' | '·' | '\u{300}'..='\u{36f}');
    if text.starts_with(can_start) { &text[..text.find(|c| !can_follow(c)).unwrap_or(text.len())] } else { "" }
}

impl<'a> Document<'a> {
    pub(super) fn new(dialect: Dialect) -> Self {
        Self { nodes: Vec::new(), values: String::new(), dialect, rest: "", open: 0 }
    }

    pub(super) fn value(&self, node: &Node) -> &str {
        &self.values[node.value.clone()]
    }

    /// The value as `xpath` gives it, which of text is only the part up to where a CDATA section starts or ends.
    pub(super) fn first_section(&self, node: &Node) -> &str {
        &self.values[node.value.start..node.first_end]
    }

    pub(super) fn attributes(&self, element: usize) -> impl Iterator<Item = &Node<'a>> + Clone {
        self.nodes[element + 1..].iter().take_while(|node| node.kind == Kind::Attribute)
    }

    /// The content of the node at `parent`, in a sound document.
    pub(super) fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        let inside = move |at: usize| (at < self.nodes[parent].after).then_some(at);
        std::iter::successors(inside(parent + 1), move |at| inside(self.nodes[*at].after))
            .filter(|at| !matches!(self.nodes[*at].kind, Kind::Attribute | Kind::End))
    }

    /// Reads `text` in place of the last document, and says whether it is sound.
    pub(super) fn parse(&mut self, text: &'a str) -> Result<bool> {
        self.nodes.clear();
        self.values.clear();
        (self.rest, self.open) = (text, 0);
        self.push(Kind::Root, "", 0);
        let has_start = self.declaration().and_then(|()| self.outside()).is_some();
        if has_start && self.dialect == Dialect::Tree && self.rest.starts_with("<!DOCTYPE") {
            return Err(SqlError::unsupported("XPath on a document that has a DOCTYPE"));
        }
        let is_whole = has_start && self.body().is_some();
        self.nodes[0].after = self.nodes.len();
        Ok(is_whole && self.nodes.iter().all(|node| node.kind != Kind::Flaw))
    }

    /// Adds a node whose value starts at `start` of `values`.
    fn push(&mut self, kind: Kind, name: &'a str, start: usize) {
        let (end, after) = (self.values.len(), self.nodes.len() + 1);
        self.nodes.push(Node { kind, name, value: start..end, first_end: end, parent: self.open, after });
    }

    fn eat(&mut self, expected: &str) -> bool {
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    fn skip_spaces(&mut self) -> bool {
        let before = self.rest.len();
        self.rest = self.rest.trim_start_matches(is_space);
        self.rest.len() < before
    }

    /// Takes the text up to `end`, and that too.
    fn until(&mut self, end: &str) -> Option<&'a str> {
        let text;
        (text, self.rest) = self.rest.split_once(end)?;
        Some(text)
    }

    fn name(&mut self) -> Option<&'a str> {
        let name = leading_name(self.rest, true);
        self.rest = &self.rest[name.len()..];
        (!name.is_empty()).then_some(name)
    }

    fn declaration(&mut self) -> Option<()> {
        if self.dialect == Dialect::Stream {
            self.eat("\u{feff}");
        }
        if self.rest.strip_prefix("<?xml").is_some_and(|rest| rest.starts_with(is_space)) {
            self.until("?>")?["<?xml".len()..].trim_start().strip_prefix("version")?;
        }
        Some(())
    }

    /// Reads what may stand before and after the first element.
    fn outside(&mut self) -> Option<()> {
        self.skip_spaces();
        while self.remark()? {
            self.skip_spaces();
        }
        Some(())
    }

    fn body(&mut self) -> Option<()> {
        if self.eat("<!DOCTYPE") {
            if self.rest[self.rest.find(['[', '>'])?..].starts_with('[') {
                self.until("]")?;
            }
            self.until(">").and_then(|_| self.outside())?;
        }
        self.eat("<").then(|| self.start_tag())??;
        while self.open != 0 {
            if self.eat("</") {
                let name = self.name().filter(|name| *name == self.nodes[self.open].name)?;
                self.skip_spaces();
                self.eat(">").then(|| self.close(name))?;
            } else if !self.rest.starts_with('<') || self.rest.starts_with("<![CDATA[") {
                self.section()?;
            } else if !self.remark()? {
                self.eat("<");
                self.start_tag()?;
            }
        }
        (self.dialect == Dialect::Stream || (self.outside().is_some() && self.rest.is_empty())).then_some(())
    }

    /// Reads a comment or a processing instruction, and says whether there was one.
    fn remark(&mut self) -> Option<bool> {
        let (kind, name, text) = if self.eat("<!--") {
            (Kind::Comment, "", self.until("--").filter(|_| self.eat(">"))?)
        } else if self.eat("<?") {
            let target = self.name().filter(|target| !target.eq_ignore_ascii_case("xml"))?;
            (Kind::Instruction, target, self.until("?>")?.trim_start_matches(is_space))
        } else {
            return Some(false);
        };
        let start = self.values.len();
        self.append(text, kind).ok()?;
        self.push(kind, name, start);
        Some(true)
    }

    fn start_tag(&mut self) -> Option<()> {
        let Some(name) = self.name() else {
            let mut rest = self.rest.chars();
            rest.next().filter(|_| self.open != 0)?;
            self.rest = rest.as_str();
            self.push(Kind::Flaw, "", self.values.len());
            return Some(());
        };
        let element = self.nodes.len();
        self.push(Kind::Element, name, self.values.len());
        self.open = element;
        while self.skip_spaces() && !self.rest.starts_with(['/', '>']) {
            self.attribute()?;
        }
        if self.dialect == Dialect::Tree {
            let declares = |node: &mut Node| node.name.split(':').next() == Some("xmlns");
            self.nodes.extract_if(element + 1.., declares).for_each(drop);
            self.nodes[element + 1..].sort_unstable_by_key(|node| node.name);
            (element + 1..self.nodes.len()).for_each(|at| self.nodes[at].after = at + 1);
        }
        if self.eat("/>") {
            self.close(name);
            return Some(());
        }
        self.eat(">").then_some(())
    }

    fn attribute(&mut self) -> Option<()> {
        let name = self.name().filter(|name| self.attributes(self.open).all(|known| known.name != *name))?;
        self.skip_spaces();
        self.eat("=").then(|| self.skip_spaces())?;
        let quote = ["\"", "'"].into_iter().find(|quote| self.eat(quote))?;
        let (text, start) = (self.until(quote).filter(|text| !text.contains('<'))?, self.values.len());
        self.append(text, Kind::Attribute).ok()?;
        self.push(Kind::Attribute, name, start);
        (self.nodes.len() - self.open <= 1 + MAX_ATTRIBUTES).then_some(())
    }

    fn close(&mut self, name: &'a str) {
        self.push(Kind::End, name, self.values.len());
        self.nodes[self.open].after = self.nodes.len();
        self.open = self.nodes[self.open].parent;
    }

    /// Reads a CDATA section, or the text up to the next markup.
    fn section(&mut self) -> Option<()> {
        let start = self.values.len();
        if self.eat("<![CDATA[") {
            self.until("]]>").and_then(|text| self.append(text, Kind::Comment).ok())?;
        } else {
            let (all, len) = (self.rest, self.rest.find('<')?);
            let outcome = self.append(&all[..len], Kind::Text);
            self.rest = &all[outcome.err().unwrap_or(len)..];
            if outcome.is_err() {
                self.nodes.pop_if(|last| last.kind == Kind::Text);
                self.push(Kind::Flaw, "", start);
                return Some(());
            }
        }
        match self.nodes.last_mut() {
            Some(last) if last.kind == Kind::Text => last.value.end = self.values.len(),
            _ => self.push(Kind::Text, "", start),
        }
        Some(())
    }

    /// Appends the value of a node of this `kind`. At a fault, this says where in `text` Spark would go on.
    fn append(&mut self, text: &str, kind: Kind) -> Result<(), usize> {
        let is_tree = self.dialect == Dialect::Tree;
        let is_special = |c| c < ' ' || c == '&' || c == ']' || (is_tree && matches!(c, '\u{fffe}' | '\u{ffff}'));
        let mut rest = text;
        while let Some(at) = rest.find(is_special) {
            self.values.push_str(&rest[..at]);
            rest = &rest[at..];
            let (character, len) = match rest.as_bytes() {
                // The text ends just before a `<`, which is lost if it is taken to end a reference.
                [b'&', ..] if matches!(kind, Kind::Text | Kind::Attribute) => reference(rest)
                    .ok_or_else(|| text.len() + usize::from(1 + leading_name(&rest[1..], true).len() == rest.len()))?,
                [b']', b']', b'>', ..] if kind == Kind::Text => return Err(text.len() - rest.len() + 3),
                [byte @ (b'&' | b']'), ..] => (char::from(*byte), 1),
                [b'\t' | b'\n' | b'\r', ..] => {
                    let plain = if rest.starts_with('\t') { '\t' } else { '\n' };
                    (if kind == Kind::Attribute { ' ' } else { plain }, 1 + usize::from(rest.starts_with("\r\n")))
                }
                _ => return Err(text.len() - rest.len() + rest.ceil_char_boundary(1)),
            };
            self.values.push(character);
            rest = &rest[len..];
        }
        self.values.push_str(rest);
        Ok(())
    }
}

/// The character for which the reference at the start of `text` stands, and the length of the reference.
fn reference(text: &str) -> Option<(char, usize)> {
    let name = &text[1..text.find(';')?];
    let character = match name {
        "amp" => '&',
        "lt" => '<',
        "gt" => '>',
        "quot" => '"',
        "apos" => '\'',
        _ => {
            let (digits, radix) =
                name.strip_prefix("#x").map(|hex| (hex, 16)).or(name.strip_prefix('#').zip(Some(10)))?;
            let code = u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
            char::from_u32(code).filter(|c| is_space(*c) || (*c >= ' ' && !matches!(c, '\u{fffe}' | '\u{ffff}')))?
        }
    };
    Some((character, name.len() + 2))
}
