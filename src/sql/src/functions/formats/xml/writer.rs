//! `to_xml`: structs as XML elements.

use std::cell::RefCell;
use std::fmt::Write;

use datafusion::arrow::array::{Array, ArrayRef, AsArray};
use datafusion::arrow::buffer::NullBuffer;

use super::Xml;
use super::document::leading_name;
use crate::datasource::json::held;
use crate::error::{Result, SqlError};
use crate::functions::formats::write_rows;
use crate::types::SparkType;
use crate::types::text::Writer;

/// The values of a column, or of a part of one.
struct Source<'a> {
    nulls: Option<NullBuffer>,
    /// Writes a value as an attribute, which Spark does as it holds it, so that a date is a count of days.
    attribute: Result<Writer<'a>>,
    content: Content<'a>,
}

enum Content<'a> {
    Text(Writer<'a>),
    Array(&'a [i32], Box<Source<'a>>),
    /// The offsets, the writer of the keys, and the values.
    Map(&'a [i32], Writer<'a>, Box<Source<'a>>),
    /// Those that stand for attributes are first.
    Struct(Vec<(&'a str, Source<'a>)>),
}

impl Source<'_> {
    fn is_null(&self, at: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(at))
    }
}

impl Xml {
    /// The document for each of `structs`.
    pub(super) fn write(&self, structs: &ArrayRef, data_type: &SparkType) -> Result<ArrayRef> {
        let (source, scratch) = (self.source(structs, data_type)?, RefCell::new(String::new()));
        write_rows(structs, |text, row| {
            let scratch = &mut *scratch.borrow_mut();
            let mut out = Output { xml: self, text, scratch, depth: 0, is_in_tag: false, follows_element: false };
            out.element(&self.row_tag, &source, row)?;
            text.extend(self.indent.is_empty().then_some('\n'));
            Ok(())
        })
    }

    /// The name of the attribute for which a field of this name stands, if it stands for one.
    fn attribute<'a>(&self, name: &'a str) -> Option<&'a str> {
        name.strip_prefix(&self.attribute_prefix).filter(|_| name != self.value_tag)
    }

    fn source<'a>(&self, array: &'a dyn Array, data_type: &'a SparkType) -> Result<Source<'a>> {
        let plain = |array, data_type: &SparkType| match data_type {
            _ if data_type.is_nested() || *data_type == SparkType::Binary => {
                Err(SqlError::unsupported(format!("`to_xml` of an attribute or a key of the type {}", data_type.sql())))
            }
            _ => held(array, data_type),
        };
        let content = match data_type {
            SparkType::Variant => return Err(SqlError::unsupported("`to_xml` of a VARIANT")),
            SparkType::Array(element) => {
                let list = array.as_list::<i32>();
                Content::Array(list.value_offsets(), self.source(list.values(), element)?.into())
            }
            SparkType::Map(key, value) => {
                let map = array.as_map();
                Content::Map(map.value_offsets(), plain(map.keys(), key)?, self.source(map.values(), value)?.into())
            }
            SparkType::Struct(fields) => {
                let mut sources = Vec::new();
                for (column, field) in array.as_struct().columns().iter().zip(fields.iter()) {
                    match self.source(column, &field.data_type)? {
                        Source { attribute: Err(error), .. } if self.attribute(&field.name).is_some() => {
                            return Err(error);
                        }
                        source => sources.push((field.name.as_str(), source)),
                    }
                }
                sources.sort_by_key(|(name, _)| self.attribute(name).is_none());
                Content::Struct(sources)
            }
            _ if data_type.is_ansi_interval() || *data_type == SparkType::CalendarInterval => {
                Content::Text(Box::new(|_, _| {
                    Err(SqlError::new("_LEGACY_ERROR_TEMP_3238", "XML cannot hold an interval."))
                }))
            }
            _ => Content::Text(self.times.writer(array, data_type)?),
        };
        Ok(Source { nulls: array.logical_nulls(), attribute: plain(array, data_type), content })
    }
}

struct Output<'a> {
    xml: &'a Xml,
    text: &'a mut String,
    scratch: &'a mut String,
    depth: usize,
    /// Whether the last start tag can still take attributes.
    is_in_tag: bool,
    follows_element: bool,
}

impl Output<'_> {
    /// Writes a field or an entry: as an attribute, as an element, or as an element for each value of an array.
    fn part(&mut self, name: &str, source: &Source, at: usize) -> Result<()> {
        match (self.xml.attribute(name), &source.content) {
            (Some(name), _) => self.attribute(name, source, at),
            (_, Content::Array(offsets, elements)) if !source.is_null(at) => {
                (offsets[at]..offsets[at + 1]).try_for_each(|at| self.element(name, elements, at as usize))
            }
            _ => self.element(name, source, at),
        }
    }

    fn attribute(&mut self, name: &str, source: &Source, at: usize) -> Result<()> {
        self.scratch.clear();
        match (&source.attribute, &self.xml.null_value) {
            (_, None) if source.is_null(at) => return Ok(()),
            (_, Some(null)) if source.is_null(at) => self.scratch.push_str(null),
            (write, _) => write.as_ref().map_err(Clone::clone)?(self.scratch, at)?,
        }
        self.check_name(name)?;
        if !self.is_in_tag {
            return Err(SqlError::other(format!("The attribute `{name}` comes after the content of its element.")));
        }
        self.text.extend([" ", name, "=\""]);
        for character in self.scratch.chars() {
            match character {
                '"' => self.text.push_str("&quot;"),
                '\t' | '\n' => escape(self.text, character)?,
                _ if is_always_escaped(character) => escape(self.text, character)?,
                _ => self.text.push(character),
            }
        }
        self.text.push('"');
        Ok(())
    }

    fn element(&mut self, name: &str, source: &Source, at: usize) -> Result<()> {
        if source.is_null(at) && self.xml.null_value.is_none() {
            return Ok(());
        } else if name == self.xml.value_tag {
            return self.content(source, at);
        }
        self.check_name(name)?;
        self.end_tag();
        if self.depth > 0 {
            self.new_line();
        }
        self.text.extend(["<", name]);
        (self.depth, self.is_in_tag, self.follows_element) = (self.depth + 1, true, false);
        self.content(source, at)?;
        self.depth -= 1;
        if std::mem::replace(&mut self.follows_element, true) {
            self.new_line();
        }
        if std::mem::take(&mut self.is_in_tag) {
            self.text.push_str("/>")
        } else {
            self.text.extend(["</", name, ">"])
        }
        Ok(())
    }

    fn content(&mut self, source: &Source, at: usize) -> Result<()> {
        let (xml, range) = (self.xml, |offsets: &[i32]| offsets[at] as usize..offsets[at + 1] as usize);
        self.scratch.clear();
        match &source.content {
            _ if source.is_null(at) => self.scratch.extend(xml.null_value.as_deref()),
            Content::Text(write) => write(self.scratch, at)?,
            Content::Array(offsets, elements) => {
                return range(offsets).try_for_each(|at| self.part(&xml.array_element, elements, at));
            }
            Content::Struct(fields) => return fields.iter().try_for_each(|(name, field)| self.part(name, field, at)),
            Content::Map(offsets, write_key, values) => {
                let mut key = String::new();
                for (at, is_attribute) in
                    [true, false].into_iter().flat_map(|it| range(offsets).map(move |at| (at, it)))
                {
                    key.clear();
                    write_key(&mut key, at)?;
                    if xml.attribute(&key).is_some() == is_attribute {
                        self.part(&key, values, at)?;
                    }
                }
                return Ok(());
            }
        }
        self.end_tag();
        write_text(self.text, self.scratch)
    }

    fn end_tag(&mut self) {
        self.text.extend(std::mem::take(&mut self.is_in_tag).then_some('>'));
    }

    fn new_line(&mut self) {
        if !self.xml.indent.is_empty() {
            self.text.push('\n');
            self.text.extend(std::iter::repeat_n(self.xml.indent.as_str(), self.depth));
        }
    }

    fn check_name(&self, name: &str) -> Result<()> {
        let is_valid = !self.xml.validates_names || (!name.is_empty() && leading_name(name, false).len() == name.len());
        is_valid.then_some(()).ok_or_else(|| SqlError::other(format!("`{name}` cannot be a name in XML.")))
    }
}

/// Spark escapes `>` only where it cannot see that no `]` is before it. In all but a short text, that is also after an
/// escape, and at the start of each block that it copies.
fn write_text(out: &mut String, text: &str) -> Result<()> {
    const SHORT_UNITS: usize = 12;
    const BLOCK_UNITS: usize = 512;
    let (is_long, mut is_unsure, mut units) = (text.encode_utf16().nth(SHORT_UNITS - 1).is_some(), true, 0);
    for character in text.chars() {
        let is_escaped = match character {
            '>' => is_unsure || units % BLOCK_UNITS == 0,
            _ => is_always_escaped(character) || matches!(character, '\x7f'..='\u{9f}'),
        };
        if is_escaped {
            escape(out, character)?
        } else {
            out.push(character)
        }
        (is_unsure, units) = (character == ']' || (is_long && is_escaped), units + character.len_utf16());
    }
    Ok(())
}

fn is_always_escaped(character: char) -> bool {
    matches!(character, '<' | '&' | '\0'..='\x08' | '\x0b'..='\x1f' | '\u{fffe}' | '\u{ffff}')
}

fn escape(out: &mut String, character: char) -> Result<()> {
    match character {
        '<' => out.push_str("&lt;"),
        '>' => out.push_str("&gt;"),
        '&' => out.push_str("&amp;"),
        '\t' | '\n' | '\r' | ' '.. => write!(out, "&#x{:x};", u32::from(character)).map_err(SqlError::other)?,
        _ => return Err(SqlError::other(format!("XML cannot hold the character {character:?}."))),
    }
    Ok(())
}
