//! `from_xml`: turns documents into structs.
//!
//! After a value that does not fit, Spark reads on from wherever it stands, and what it saves of a record depends on
//! that. So this takes the same steps through the nodes. `None` stands for any failure.

use std::str::FromStr;

use datafusion::arrow::array::{ArrayRef, StringViewArray};

use super::Xml;
use super::document::{Dialect, Document, Kind, Node};
use crate::datasource::csv::{boolean, java_floating};
use crate::datasource::textual::{Column, Rows, TimeParser, parse_decimal};
use crate::error::{Result, SqlError};
use crate::types::SparkType;
use crate::types::pattern::Pattern;

impl Xml {
    pub(super) fn check_readable(&self, data_type: &SparkType) -> Result<()> {
        match data_type {
            SparkType::Struct(fields) if fields.iter().any(|field| field.name == self.wildcard) => {
                Err(SqlError::unsupported(format!("`from_xml` to the field `{}`", self.wildcard)))
            }
            SparkType::Struct(fields) => fields.iter().try_for_each(|field| self.check_readable(&field.data_type)),
            SparkType::Array(element) if !matches!(**element, SparkType::Array(_)) => self.check_readable(element),
            SparkType::Boolean | SparkType::String => Ok(()),
            _ if data_type.is_numeric() || data_type.is_datetime() => Ok(()),
            _ => Err(SqlError::unsupported(format!("`from_xml` to {}", data_type.sql()))),
        }
    }

    /// The struct in each of `texts`.
    pub(super) fn parse_strings(&self, texts: &StringViewArray, data_type: &SparkType) -> Result<ArrayRef> {
        let (mut rows, mut document) = (Rows::of_type(data_type, Some(&self.damage)), Document::new(Dialect::Stream));
        let (values, mut scratch) = (Values::new(self, data_type)?, String::new());
        for (row, text) in texts.iter().enumerate() {
            let Some(text) = text else {
                rows.values.push_null();
                continue;
            };
            document.parse(text)?;
            let mut reader =
                Reader { values: &values, document: &document, at: 1, scratch: &mut scratch, is_trial: false };
            let is_whole = reader.next().and_then(|(root, _)| reader.object(root, &mut rows.values, true));
            if is_whole.is_none() {
                rows.values.truncate(row);
                rows.values.end_structs(1);
            }
            if is_whole != Some(true) {
                rows.damaged(row, text, || "it is not XML, or a value does not fit its type".to_owned())?;
            }
        }
        rows.finish_values()
    }
}

/// Reads the text of values.
pub(super) struct Values<'a> {
    pub(super) xml: &'a Xml,
    pub(super) times: TimeParser,
    date: Option<Pattern>,
}

impl<'a> Values<'a> {
    pub(super) fn new(xml: &'a Xml, data_type: &SparkType) -> Result<Self> {
        let date = xml.prefers_date.then(|| xml.times.inferred_date()).transpose()?;
        Ok(Self { xml, times: xml.times.parser(data_type)?, date })
    }

    pub(super) fn date(&self, text: &str) -> Option<i32> {
        self.date.as_ref().map_or_else(|| self.times.date(text), |pattern| pattern.parse_date(text))
    }

    fn push(&self, text: &str, column: &mut Column) -> Option<()> {
        let text = self.xml.trim(text);
        // Spark takes off one sign, and reads the rest as a number that may have another.
        let (sign, rest) = (if text.starts_with('-') { -1 } else { 1 }, text.strip_prefix(['+', '-']).unwrap_or(text));
        match *column.data_type() {
            _ if self.xml.null_value.as_deref() == Some(text) => column.push_null(),
            SparkType::String => column.push_text(text.into()),
            SparkType::Byte => column.push::<i8>(text.parse().ok()?),
            SparkType::Short => column.push::<i16>(text.parse().ok()?),
            SparkType::Integer => column.push(rest.parse::<i32>().ok()?.wrapping_mul(sign)),
            SparkType::Long => column.push(rest.parse::<i64>().ok()?.wrapping_mul(sign.into())),
            SparkType::Float => column.push(floating::<f32>(rest)? * sign as f32),
            SparkType::Double => column.push(floating::<f64>(rest)? * f64::from(sign)),
            SparkType::Decimal(precision, scale) => column.push(parse_decimal(text, precision, scale)?),
            SparkType::Boolean if matches!(text, "0" | "1") => column.push(u8::from(text == "1")),
            SparkType::Boolean => column.push(u8::from(boolean(text)?)),
            SparkType::Date => column.push(self.date(text)?),
            SparkType::Timestamp => column.push(self.times.exact_timestamp(text)?),
            SparkType::TimestampNtz => column.push(self.times.timestamp_ntz(text)?),
            _ => return None,
        }
        Some(())
    }
}

/// A number in Java's syntax, or else the longest one that `text` starts with, whose whole part may have commas.
fn floating<T: FromStr>(text: &str) -> Option<T> {
    static START: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex::Regex::new(r"^(NaN|-?(∞|[0-9,]*(\.[0-9]*)?(E-?[0-9]+)?))").expect("the pattern is valid")
    });
    java_floating(text).or_else(|| START.find(text)?.as_str().replace(',', "").replace('∞', "inf").parse().ok())
}

struct Reader<'a> {
    values: &'a Values<'a>,
    document: &'a Document<'a>,
    at: usize,
    scratch: &'a mut String,
    /// Whether an element is being read only to learn if it fits.
    is_trial: bool,
}

impl<'a> Reader<'a> {
    /// The next element, text or end. A flaw is met only once.
    fn peek(&mut self) -> Option<&'a Node<'a>> {
        loop {
            let node = self.document.nodes.get(self.at)?;
            if matches!(node.kind, Kind::Element | Kind::Text | Kind::End) {
                return Some(node);
            }
            self.at += 1;
            (node.kind != Kind::Flaw).then_some(())?;
        }
    }

    fn next(&mut self) -> Option<(usize, &'a Node<'a>)> {
        let node = self.peek()?;
        self.at += 1;
        Some((self.at - 1, node))
    }

    fn is_blank(&self, node: &Node) -> bool {
        node.kind == Kind::Text && self.document.value(node).bytes().all(|byte| byte <= b' ')
    }

    /// Takes the end of the element that is being read.
    fn end(&mut self) -> Option<()> {
        loop {
            let (_, node) = self.next()?;
            if !self.is_blank(node) {
                return (node.kind == Kind::End).then_some(());
            }
        }
    }

    /// Appends the struct in `element`, and says whether all of it could be read.
    fn object(&mut self, element: usize, column: &mut Column, is_root: bool) -> Option<bool> {
        let (xml, document, row) = (self.values.xml, self.document, column.len());
        let SparkType::Struct(fields) = column.data_type().clone() else { return None };
        let field_of = |name: &str, prefix: &str| {
            let is_named =
                |field: &str| field.strip_prefix(prefix).is_some_and(|it| xml.conf.same_name(it, xml.name(name)));
            fields.iter().rposition(|field| is_named(&field.name))
        };
        let attributes = document.attributes(element).filter(|_| !xml.excludes_attributes);
        let attributes = attributes.filter_map(|node| Some((field_of(node.name, &xml.attribute_prefix)?, node)));
        for (index, node) in attributes.clone() {
            column.children[index].truncate(row);
            self.values.push(document.value(node), &mut column.children[index])?;
        }
        let mut is_whole = true;
        loop {
            match self.next()? {
                (_, node) if node.kind == Kind::End => break,
                (at, node) if node.kind == Kind::Element => {
                    let outcome = match field_of(node.name, "") {
                        Some(index) => {
                            // An attribute wins over an element of the same name, except at the root.
                            let is_final = || !is_root && attributes.clone().any(|(other, _)| other == index);
                            self.field(at, &mut column.children[index], row, is_final)
                        }
                        None => self.content(|_, _| ()),
                    };
                    is_whole &= outcome.is_some();
                }
                (_, node) if self.is_blank(node) => {}
                (_, node) => {
                    let Some(index) = fields.iter().rposition(|field| field.name == xml.value_tag) else { continue };
                    let mut field = &mut column.children[index];
                    match field.data_type() {
                        SparkType::Array(_) => field = &mut field.children[0],
                        _ => field.truncate(row),
                    }
                    self.values.push(document.value(node), field)?;
                }
            }
        }
        column.children.iter_mut().filter(|field| field.has_open_list()).for_each(Column::end_list);
        column.end_structs(1);
        Some(is_whole)
    }

    /// Reads `element` into `row` of a field. It is added to an array, and replaces any other value unless it fails.
    fn field(&mut self, element: usize, column: &mut Column, row: usize, is_final: impl Fn() -> bool) -> Option<()> {
        if matches!(column.data_type(), SparkType::Array(_)) && column.len() == row {
            return self.value(element, &mut column.children[0]);
        } else if column.len() > row {
            let was_trial = std::mem::replace(&mut self.is_trial, true);
            let outcome = self.value(element, column);
            self.is_trial = was_trial;
            column.truncate(row + 1);
            if outcome.is_none() || was_trial || is_final() {
                return outcome;
            }
            column.truncate(row);
            self.at = element + 1;
        }
        self.value(element, column)
    }

    /// Appends the value in `element`, or nothing if that fails.
    fn value(&mut self, element: usize, column: &mut Column) -> Option<()> {
        let len = column.len();
        let outcome = match column.data_type() {
            SparkType::Struct(_) => self.object(element, column, false).and_then(|is_whole| is_whole.then_some(())),
            SparkType::String => self.string(column),
            _ => self.scalar(column),
        };
        if outcome.is_none() {
            column.truncate(len);
        }
        outcome
    }

    fn scalar(&mut self, column: &mut Column) -> Option<()> {
        loop {
            match self.peek()? {
                node if self.is_blank(node) => self.at += 1,
                node if node.kind == Kind::End => return self.end().map(|()| column.push_null()),
                node if node.kind == Kind::Element => return None,
                node => {
                    self.values.push(self.document.value(node), column)?;
                    self.at += 1;
                    return self.end();
                }
            }
        }
    }

    /// Any markup in the element is written anew, with nothing escaped.
    fn string(&mut self, column: &mut Column) -> Option<()> {
        let (document, mut text) = (self.document, std::mem::take(self.scratch));
        text.clear();
        let outcome = self.content(|at, node| match node.kind {
            Kind::Element => {
                text.extend(["<", node.name]);
                document.attributes(at).for_each(|it| text.extend([" ", it.name, "=\"", document.value(it), "\""]));
                text.push('>');
            }
            Kind::End => text.extend(["</", node.name, ">"]),
            _ => text.push_str(document.value(node)),
        });
        *self.scratch = text;
        outcome.and_then(|()| self.values.push(self.scratch, column))
    }

    /// Visits the nodes up to the end of the element that is being read, and takes that.
    fn content(&mut self, mut visit: impl FnMut(usize, &Node)) -> Option<()> {
        let mut depth = 0;
        loop {
            let (at, node) = self.next()?;
            depth += i64::from(node.kind == Kind::Element) - i64::from(node.kind == Kind::End);
            if depth < 0 {
                return Some(());
            }
            visit(at, node);
        }
    }
}
