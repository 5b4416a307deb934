//! The schema of JSON files: the narrowest type that holds all their documents.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::keys::{FORGOTTEN, Keys, Position};
use super::lexer::{Lexer, Problem, Token};
use super::{Document, Json};
use crate::datasource::files::FileSlice;
use crate::datasource::format::FileFormat;
use crate::datasource::jobs::{Jobs, SliceTask};
use crate::datasource::store::FileStatus;
use crate::datasource::textual::{
    Chunk, Mode, Plain, Sample, Slice, TimeParser, big_decimal_type, malformed, wider_number,
};
use crate::error::{Result, SqlError};
use crate::limits::MAX_TYPE_DEPTH;
use crate::types::{SparkType, StructField};

/// How many different names the objects at one place may have.
const MAX_FIELDS: usize = 100_000;

pub(super) fn schema(json: &Json, files: &[FileStatus], jobs: &Jobs) -> Result<Vec<StructField>> {
    let found = jobs.run(files, |file| json.is_splittable(file), InferType(json.clone()))?;
    let root = found.iter().fold(SparkType::Null, |known, found| merge(&known, found));
    Ok(match settle(&root, json.drop_field_if_all_null) {
        Some(SparkType::Struct(fields)) => fields.to_vec(),
        _ => Vec::new(),
    })
}

/// The type that holds both. Any value can be a string.
fn merge(left: &SparkType, right: &SparkType) -> SparkType {
    merge_types(left, right, &SparkType::String)
}

/// The type that holds both, with `otherwise` wherever they have nothing in common.
pub(crate) fn merge_types(left: &SparkType, right: &SparkType, otherwise: &SparkType) -> SparkType {
    match (left, right) {
        _ if left == right => left.clone(),
        (SparkType::Null, other) | (other, SparkType::Null) => other.clone(),
        (SparkType::Array(left), SparkType::Array(right)) => {
            SparkType::Array(merge_types(left, right, otherwise).into())
        }
        (SparkType::Struct(left), SparkType::Struct(right)) => {
            let mut types = IndexMap::new();
            for field in left.iter().chain(right.iter()) {
                let known = types.entry(&field.name).or_insert(SparkType::Null);
                *known = merge_types(known, &field.data_type, otherwise);
            }
            sorted_struct(
                types.into_iter().map(|(name, data_type)| StructField { name: name.clone(), data_type }).collect(),
            )
        }
        (SparkType::Long, SparkType::Float) | (SparkType::Float, SparkType::Long) => SparkType::Float,
        (SparkType::Date, other) | (other, SparkType::Date) if other.is_timestamp() => other.clone(),
        _ if left.is_timestamp() && right.is_timestamp() => SparkType::Timestamp,
        _ => wider_number(left, right).unwrap_or_else(|| otherwise.clone()),
    }
}

pub(crate) fn sorted_struct(mut fields: Vec<StructField>) -> SparkType {
    fields.sort_by(|a, b| a.name.encode_utf16().cmp(b.name.encode_utf16()));
    SparkType::Struct(fields.into())
}

impl Json {
    /// The type of the one value in `document`.
    pub(crate) fn infer_string(&self, document: &str) -> Result<SparkType> {
        let times = self.inferred_times()?;
        let mut observer = Observer { json: self, times: times.as_ref(), unchecked: None, scratch: String::new() };
        let mut lexer = Lexer::of_string(document, self.syntax);
        let found = match lexer.first().map_err(Stop::from).and_then(|_| observer.type_of(&mut lexer, 0)) {
            Ok(found) => found,
            Err(Stop::Limit(error)) => return Err(*error),
            Err(Stop::Damaged(problem)) => return Err(SqlError::other(format!("The text is not JSON: {problem}."))),
        };
        let empty = SparkType::Struct([].into());
        Ok(settle(&found, self.drop_field_if_all_null).unwrap_or_else(|| match found {
            SparkType::Struct(_) => empty,
            SparkType::Array(element) if matches!(*element, SparkType::Struct(_)) => SparkType::Array(empty.into()),
            _ => SparkType::String,
        }))
    }

    fn inferred_times(&self) -> Result<Option<TimeParser>> {
        self.infer_timestamp.then(|| self.times.parser(&SparkType::Timestamp)).transpose()
    }
}

/// Sorts fields by name, drops empty structs and nameless fields, and decides on what was always NULL.
pub(crate) fn settle(data_type: &SparkType, drop_nulls: bool) -> Option<SparkType> {
    match data_type {
        SparkType::Null => (!drop_nulls).then_some(SparkType::String),
        SparkType::Array(element) => Some(SparkType::Array(Arc::new(settle(element, drop_nulls)?))),
        SparkType::Struct(fields) => {
            let field = |field: &StructField| {
                Some(StructField { name: field.name.clone(), data_type: settle(&field.data_type, drop_nulls)? })
            };
            let fields: Vec<_> = fields.iter().filter(|field| !field.name.is_empty()).filter_map(field).collect();
            (!fields.is_empty()).then(|| sorted_struct(fields))
        }
        other => Some(other.clone()),
    }
}

/// What has been seen at one place in the documents. It is widened in place, since few documents change it.
enum Shape {
    /// Its name has been seen, but only in a damaged document.
    Absent,
    Scalar(SparkType),
    Array(Box<Shape>),
    Object(Keys, Vec<Shape>),
}

impl Shape {
    fn object() -> Self {
        Self::Object(Keys::new([], MAX_FIELDS), Vec::new())
    }

    fn to_type(&self) -> SparkType {
        match self {
            Self::Absent => SparkType::Null,
            Self::Scalar(data_type) => data_type.clone(),
            Self::Array(element) => SparkType::Array(Arc::new(element.to_type())),
            Self::Object(keys, shapes) => {
                let present = shapes.iter().enumerate().filter(|(_, shape)| !matches!(shape, Self::Absent));
                SparkType::Struct(
                    present
                        .map(|(number, shape)| StructField {
                            name: keys.name(number).into(),
                            data_type: shape.to_type(),
                        })
                        .collect(),
                )
            }
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct InferType(Json);

impl SliceTask for InferType {
    type Output = SparkType;

    fn run(&self, slice: &FileSlice) -> Result<SparkType> {
        let json = &self.0;
        let ((mut source, documents), mut sample) = (json.open(slice)?, Sample::new(json.sampling_ratio));
        let times = json.inferred_times()?;
        let (mut root, mut has_damage) = (Shape::object(), false);
        let mut observe = |document: Document| {
            let mut observer =
                Observer { json, times: times.as_ref(), unchecked: Some(document.text), scratch: String::new() };
            let outcome = if document.is_garbled {
                Err(Problem::Garbled.into())
            } else {
                Observer::records(json, document.text, |lexer| observer.nested(lexer, &mut root, 0))
            };
            match outcome {
                Err(Stop::Limit(error)) => return Err(*error),
                Err(Stop::Damaged(problem)) if json.damage.mode == Mode::FailFast => {
                    return Err(malformed(document.text.as_str(), &problem.to_string()));
                }
                _ => has_damage |= outcome.is_err(),
            }
            Ok(())
        };
        let mut read = |chunk: Chunk| {
            let (document, next) = documents.at(chunk, 0);
            if sample.takes_next() { observe(document).map(|()| next) } else { Ok(next) }
        };
        while source.step(&mut read)?.is_some() {}

        let corrupt = StructField { name: json.damage.column.clone(), data_type: SparkType::String };
        let corrupt = (has_damage && json.damage.mode == Mode::Permissive).then_some(corrupt);
        Ok(merge(&root.to_type(), &SparkType::Struct(corrupt.into_iter().collect())))
    }
}

enum Stop {
    Damaged(Problem),
    Limit(Box<SqlError>),
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Self::Damaged(problem)
    }
}

fn past_limit(limit: String) -> Stop {
    Stop::Limit(Box::new(SqlError::other(format!(
        "A schema is inferred only if {limit}. Give one, with a MAP or a STRING there."
    ))))
}

fn too_deep() -> Stop {
    past_limit(format!("values nest at most {MAX_TYPE_DEPTH} deep"))
}

struct Observer<'a> {
    json: &'a Json,
    times: Option<&'a TimeParser>,
    /// The document, until it is known to be sound.
    unchecked: Option<Slice<'a>>,
    scratch: String,
}

impl Observer<'_> {
    /// Calls `record` at the start of each object of `document` that is a record. Arrays at the top only group them.
    fn records(
        json: &Json,
        document: Slice,
        mut record: impl FnMut(&mut Lexer) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let (mut lexer, mut arrays) = (Lexer::new(document, json.syntax), 0usize);
        loop {
            match lexer.next()? {
                Token::StartObject => record(&mut lexer)?,
                Token::StartArray => arrays += 1,
                Token::EndArray => arrays -= 1,
                Token::None | Token::Null => {}
                Token::String if lexer.string.start == lexer.string.end => {}
                _ => return Err(Problem::NoObject.into()),
            }
            if arrays == 0 {
                return Ok(());
            }
        }
    }

    /// Changes a shape. A damaged document must change nothing, so all of it is checked before its first change.
    #[cold]
    fn change(&mut self, shape: &mut Shape, wider: Shape) -> Result<(), Stop> {
        if let Some(document) = self.unchecked.take() {
            Self::records(self.json, document, |lexer| Ok(lexer.skip_children()?))?;
        }
        *shape = wider;
        Ok(())
    }

    /// Widens `shape` to hold the value that starts with the current token.
    #[inline(always)]
    fn value(&mut self, lexer: &mut Lexer, shape: &mut Shape, depth: usize) -> Result<(), Stop> {
        let found = match (lexer.token, &*shape) {
            (_, Shape::Scalar(SparkType::String)) => return Ok(lexer.skip_children()?),
            (Token::StartObject | Token::StartArray, _) => return self.nested(lexer, shape, depth),
            _ => self.scalar(lexer),
        };
        let wider = match (&*shape, &found) {
            (Shape::Absent, _) => found,
            (_, SparkType::Null) => return Ok(()),
            (Shape::Scalar(SparkType::Long | SparkType::Double), SparkType::Long)
            | (Shape::Scalar(SparkType::Double), SparkType::Double) => return Ok(()),
            (Shape::Scalar(known), _) => match merge(known, &found) {
                same if same == *known => return Ok(()),
                wider => wider,
            },
            _ => SparkType::String,
        };
        self.change(shape, Shape::Scalar(wider))
    }

    fn nested(&mut self, lexer: &mut Lexer, shape: &mut Shape, depth: usize) -> Result<(), Stop> {
        if matches!(shape, Shape::Absent | Shape::Scalar(SparkType::Null)) {
            self.change(
                shape,
                if lexer.token == Token::StartObject { Shape::object() } else { Shape::Array(Box::new(Shape::Absent)) },
            )?;
        }
        match (lexer.token, shape) {
            _ if depth > MAX_TYPE_DEPTH => return Err(too_deep()),
            (Token::StartObject, Shape::Object(keys, shapes)) => {
                let mut position = Position::default();
                while let Some(number) = keys.next(lexer, &mut position)? {
                    if number == FORGOTTEN {
                        return Err(past_limit(format!("a struct has at most {MAX_FIELDS} fields")));
                    } else if number >= shapes.len() {
                        shapes.resize_with(number + 1, || Shape::Absent);
                    }
                    lexer.next()?;
                    self.value(lexer, &mut shapes[number], depth + 1)?;
                }
            }
            (Token::StartArray, Shape::Array(element)) => {
                while lexer.next()? != Token::EndArray {
                    self.value(lexer, element, depth + 1)?;
                }
            }
            (_, shape) => {
                self.change(shape, Shape::Scalar(SparkType::String))?;
                lexer.skip_children()?;
            }
        }
        Ok(())
    }

    /// The type of the value that starts with the current token. Unlike a [`Shape`], it keeps a name that repeats.
    fn type_of(&mut self, lexer: &mut Lexer, depth: usize) -> Result<SparkType, Stop> {
        Ok(match lexer.token {
            _ if depth > MAX_TYPE_DEPTH => return Err(too_deep()),
            Token::None => SparkType::Null,
            Token::StartObject => {
                let mut fields = Vec::new();
                while lexer.next()? == Token::Name {
                    let name = lexer.resolve(lexer.name, &mut self.scratch).as_str().to_owned();
                    lexer.next()?;
                    fields.push(StructField { name, data_type: self.type_of(lexer, depth + 1)? });
                }
                sorted_struct(fields)
            }
            Token::StartArray => {
                let mut element = SparkType::Null;
                while lexer.next()? != Token::EndArray {
                    element = merge(&element, &self.type_of(lexer, depth + 1)?);
                }
                SparkType::Array(element.into())
            }
            _ => self.scalar(lexer),
        })
    }

    #[inline(always)]
    fn scalar(&mut self, lexer: &Lexer) -> SparkType {
        let text = || lexer.since(lexer.start).as_str();
        let decimal = || {
            big_decimal_type(text())
                .map_or(SparkType::Double, |(precision, scale)| SparkType::Decimal(precision.max(scale), scale))
        };
        match lexer.token {
            Token::String => self.string(lexer),
            Token::Null => SparkType::Null,
            _ if self.json.primitives_as_string => SparkType::String,
            Token::Integer if lexer.number.and_then(Plain::to_i64).is_some() || text().parse::<i64>().is_ok() => {
                SparkType::Long
            }
            Token::Integer => decimal(),
            Token::Float if self.json.prefers_decimal => decimal(),
            Token::Float => SparkType::Double,
            _ => SparkType::Boolean,
        }
    }

    fn string(&mut self, lexer: &Lexer) -> SparkType {
        let text = lexer.resolve(lexer.string, &mut self.scratch).as_str();
        if text.is_empty() {
            // Some writers do not tell an empty string from NULL.
            SparkType::Null
        } else if self.json.prefers_decimal
            && let Some((precision, scale)) =
                big_decimal_type(&text.replace(',', "")).filter(|(precision, scale)| scale <= precision)
        {
            SparkType::Decimal(precision, scale)
        } else if self.times.is_some_and(|times| times.exact_timestamp(text).is_some()) {
            SparkType::Timestamp
        } else {
            SparkType::String
        }
    }
}
