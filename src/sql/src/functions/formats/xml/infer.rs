//! `schema_of_xml`: the type of a document.

use super::Xml;
use super::document::{Dialect, Document, Kind};
use super::reader::Values;
use crate::conf::SqlConf;
use crate::datasource::csv::{boolean, java_floating};
use crate::datasource::json::{settle, sorted_struct};
use crate::datasource::textual::{Mode, big_decimal_type, malformed, wider_number};
use crate::error::Result;
use crate::limits::{self, MAX_TYPE_DEPTH};
use crate::types::{SparkType, StructField, tightest_type};

impl Xml {
    pub(super) fn infer(&self, text: &str) -> Result<SparkType> {
        let mut document = Document::new(Dialect::Stream);
        let is_sound = document.parse(text)?;
        let fields = match document.nodes.iter().position(|node| node.kind == Kind::Element) {
            Some(root) if is_sound => {
                let conf = SqlConf { ansi: false, ..self.conf.clone() };
                let values = Values::new(self, &SparkType::Timestamp)?;
                let guesser = Guesser { xml: self, conf, values, document: &document };
                guesser.content(root, guesser.attributes(root), 0)?
            }
            _ if self.damage.mode == Mode::FailFast => return Err(malformed(text, "it is not XML")),
            _ => vec![StructField { name: self.damage.column.clone(), data_type: SparkType::String }],
        };
        Ok(settle(&sorted_struct(fields), false).unwrap_or(SparkType::Struct([].into())))
    }
}

struct Guesser<'a> {
    xml: &'a Xml,
    /// Types meet as they do without ANSI mode.
    conf: SqlConf,
    values: Values<'a>,
    document: &'a Document<'a>,
}

impl Guesser<'_> {
    fn attributes(&self, element: usize) -> Vec<StructField> {
        let attributes = self.document.attributes(element).filter(|_| !self.xml.excludes_attributes);
        let field = |node| {
            let text = self.xml.trim(self.document.value(node));
            let data_type = self.scalar(if self.xml.null_value.as_deref() == Some(text) { "" } else { text });
            StructField { name: [&self.xml.attribute_prefix, self.xml.name(node.name)].concat(), data_type }
        };
        attributes.map(field).collect()
    }

    /// `fields`, and those for the content of `element`. What comes more than once is an array.
    fn content(&self, element: usize, fields: Vec<StructField>, depth: usize) -> Result<Vec<StructField>> {
        let mut fields: indexmap::IndexMap<_, _> =
            fields.into_iter().map(|it| (self.conf.name_key(&it.name), it)).collect();
        for at in self.document.children(element) {
            let node = &self.document.nodes[at];
            let (name, data_type) = match (node.kind, self.document.value(node)) {
                (Kind::Element, _) => (self.xml.name(node.name), self.element(at, depth + 1)?),
                (Kind::Text, text) if text.bytes().any(|byte| byte > b' ') => (&*self.xml.value_tag, self.scalar(text)),
                _ => continue,
            };
            let repeated = SparkType::Array(data_type.clone().into());
            let known = fields.entry(self.conf.name_key(name));
            known
                .and_modify(|known| known.data_type = self.merge(&known.data_type, &repeated))
                .or_insert_with(|| StructField { name: name.to_owned(), data_type });
        }
        Ok(fields.into_values().collect())
    }

    fn element(&self, element: usize, depth: usize) -> Result<SparkType> {
        if depth > MAX_TYPE_DEPTH {
            return Err(limits::too_deep());
        }
        let (mut fields, attributes) = (self.content(element, Vec::new(), depth)?, self.attributes(element));
        Ok(match &fields[..] {
            [] if attributes.is_empty() => SparkType::Null,
            [only] if attributes.is_empty() && only.name == self.xml.value_tag && !only.data_type.is_nested() => {
                only.data_type.clone()
            }
            _ => {
                fields.extend(attributes);
                sorted_struct(fields)
            }
        })
    }

    fn scalar(&self, text: &str) -> SparkType {
        let text = self.xml.trim(text);
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let is_number =
            matches!(unsigned.as_bytes(), [b'0'..=b'9' | b'.', ..]) && !text.ends_with(['d', 'D', 'f', 'F']);
        match text {
            _ if !self.xml.infers_types => SparkType::String,
            "" => SparkType::Null,
            _ if is_number && unsigned.parse::<i64>().is_ok() => SparkType::Long,
            _ if is_number
                && self.xml.prefers_decimal
                && let Some((precision, scale)) = big_decimal_type(&text.replace(',', "")) =>
            {
                SparkType::Decimal(precision.max(scale), scale)
            }
            _ if is_number && java_floating::<f64>(unsigned).is_some() => SparkType::Double,
            _ if boolean(text).is_some() => SparkType::Boolean,
            _ if self.values.date(text).is_some() => SparkType::Date,
            _ if self.values.times.exact_timestamp(text).is_some() => SparkType::Timestamp,
            _ => SparkType::String,
        }
    }

    /// The type that holds both. A value can be the one element of an array, or the own text of a struct.
    fn merge(&self, left: &SparkType, right: &SparkType) -> SparkType {
        tightest_type(left, right, &self.conf).unwrap_or_else(|| match (left, right) {
            (SparkType::Struct(left), SparkType::Struct(right)) => {
                let mut fields = indexmap::IndexMap::<_, StructField>::new();
                for field in left.iter().chain(right.iter()) {
                    let known = fields.entry(self.conf.name_key(&field.name)).or_insert_with(|| field.clone());
                    known.data_type = self.merge(&known.data_type, &field.data_type);
                }
                sorted_struct(fields.into_values().collect())
            }
            (SparkType::Array(left), SparkType::Array(right)) => SparkType::Array(self.merge(left, right).into()),
            (SparkType::Array(left), _) => SparkType::Array(self.merge(left, right).into()),
            (_, SparkType::Array(right)) => SparkType::Array(self.merge(left, right).into()),
            (SparkType::Struct(fields), other) | (other, SparkType::Struct(fields))
                if let Some(own) = fields.iter().position(|field| field.name == self.xml.value_tag) =>
            {
                let mut fields = fields.to_vec();
                fields[own].data_type = self.merge(&fields[own].data_type, other);
                SparkType::Struct(fields.into())
            }
            _ => wider_number(left, right).unwrap_or(SparkType::String),
        })
    }
}
