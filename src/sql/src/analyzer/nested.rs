//! The parts of structs, arrays and maps.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Analyzer;
use super::scope::{Attribute, Scope};
use super::select::own_name;
use crate::error::{Result, SqlError};
use crate::functions::{self, TypedExpr};
use crate::plan::{Expr, Literal};
use crate::types::{SparkType, StructField};

/// In the name of a field of an array's elements, Spark writes the array's casts in lower case.
static CAST_WORDS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(TRY_)?CAST\(| AS [A-Z][A-Z_ ]*(\([0-9,]+\))?\)").expect("the pattern is valid"));

impl Analyzer<'_> {
    /// `struct(a, 1)`
    pub(super) fn create_struct(&mut self, args: &[Expr], scope: Scope) -> Result<Attribute> {
        let (name, fields) = self.named_fields(args, scope, |index| format!("col{}", index + 1))?;
        let pairs = fields.into_iter().flat_map(|(name, value)| [TypedExpr::string(&name), value]).collect();
        Ok(Attribute::new(format!("struct({name})"), functions::call("named_struct", pairs, &self.conf)?))
    }

    pub(super) fn arrays_zip(&mut self, args: &[Expr], scope: Scope) -> Result<Attribute> {
        let (name, fields) = self.named_fields(args, scope, |index| index.to_string())?;
        let (names, arrays) = fields.into_iter().unzip();
        Ok(Attribute::new(format!("arrays_zip({name})"), functions::arrays_zip(arrays, names, &self.conf)?))
    }

    /// The generated name of a list of arguments, and a field for each, named after its column or else `by_position`.
    fn named_fields(
        &mut self,
        args: &[Expr],
        scope: Scope,
        by_position: fn(usize) -> String,
    ) -> Result<(String, Vec<(String, TypedExpr)>)> {
        let (mut names, mut fields) = (Vec::new(), Vec::new());
        for arg in args {
            for field in self.exprs(std::slice::from_ref(arg), scope)? {
                let name = match (arg, own_name(arg)) {
                    (_, Some(name)) => name.to_owned(),
                    (Expr::Extract { key, .. }, _) if let Expr::Literal(Literal::String(name)) = &**key => name.clone(),
                    (Expr::Extract { key, .. }, _)
                        if let Expr::Literal(Literal::Value(key)) = &**key
                            && let Some(name) = key.expr.as_literal().and_then(|key| key.try_as_str().flatten()) =>
                    {
                        name.to_owned()
                    }
                    (Expr::LambdaVariable(name), _) if let Some(last) = name.last() => last.clone(),
                    (Expr::Column(_) | Expr::Star { .. } | Expr::FrameStar(_) | Expr::ColumnsMatching(_), _) => {
                        field.name.clone()
                    }
                    _ => by_position(names.len()),
                };
                fields.push((name, field.value));
                names.push(field.name);
            }
        }
        Ok((names.join(", "), fields))
    }

    /// `parent[key]`, or `parent.key` if that is a string.
    pub(super) fn extract(&self, parent: Attribute, key: Attribute) -> Result<Attribute> {
        let field = key.value.expr.as_literal().and_then(|value| value.try_as_str().flatten());
        let value = match (&parent.value.data_type, field) {
            (SparkType::Struct(fields), Some(name)) => {
                functions::field(parent.value.clone(), self.field_index(&parent, fields, name)?)?
            }
            (SparkType::Array(element), Some(name)) if let SparkType::Struct(fields) = &**element => {
                let value = functions::field_of_each(parent.value.clone(), self.field_index(&parent, fields, name)?)?;
                let parent = CAST_WORDS.replace_all(&parent.name, |words: &Captures| words[0].to_lowercase());
                return Ok(Attribute::new(format!("{parent}.{name}"), value));
            }
            (SparkType::Array(_) | SparkType::Map(..), _) => {
                let name = format!("{}[{}]", parent.name, key.name);
                return Ok(Attribute::new(name, functions::item(parent.value, key.value, &self.conf)?));
            }
            (SparkType::Struct(_), None) => {
                let message = format!("The name of a field must be a string literal, and \"{}\" is not.", key.name);
                return Err(SqlError::new("INVALID_EXTRACT_FIELD_TYPE", message));
            }
            (other, _) => {
                let (name, other) = (parent.quoted(), other.sql());
                let message = format!("Cannot take `{}` from {name}, whose type is {other}.", key.name);
                return Err(SqlError::new("INVALID_EXTRACT_BASE_FIELD_TYPE", message));
            }
        };
        Ok(Attribute::new(format!("{}.{}", parent.name, key.name), value))
    }

    /// `parent.name`
    pub(super) fn extract_named(&self, parent: Attribute, name: &str) -> Result<Attribute> {
        self.extract(parent, Attribute::new(name, TypedExpr::string(name)))
    }

    fn field_index(&self, parent: &Attribute, fields: &[StructField], name: &str) -> Result<usize> {
        let found: Vec<_> = (0..fields.len()).filter(|&index| self.conf.same_name(&fields[index].name, name)).collect();
        let (class, count) = match found[..] {
            [index] => return Ok(index),
            [] => ("FIELD_NOT_FOUND", "no"),
            _ => ("AMBIGUOUS_REFERENCE_TO_FIELDS", "more than one"),
        };
        Err(SqlError::new(class, format!("The struct {} has {count} field `{name}`.", parent.quoted())))
    }

    /// All fields of the struct `parent`.
    pub(super) fn fields(&self, parent: &Attribute) -> Result<Vec<Attribute>> {
        let SparkType::Struct(fields) = &parent.value.data_type else {
            let message = format!("{} must be a STRUCT, and is {}.", parent.quoted(), parent.value.data_type.sql());
            return Err(SqlError::new("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", message));
        };
        let field = |(index, field): (_, &StructField)| {
            Ok(Attribute::new(&field.name, functions::field(parent.value.clone(), index)?))
        };
        fields.iter().enumerate().map(field).collect()
    }

    /// A struct of `fields`, which is NULL where `original` is.
    pub(super) fn rebuild_struct(&self, original: &TypedExpr, fields: Vec<Attribute>) -> Result<TypedExpr> {
        let pairs = fields.into_iter().flat_map(|field| [TypedExpr::string(&field.name), field.value]);
        let rebuilt = functions::call("named_struct", pairs.collect(), &self.conf)?;
        if original.details.not_null {
            return Ok(rebuilt);
        }
        let details = rebuilt.details.derived(false);
        let exists = functions::call("isnotnull", vec![original.clone()], &self.conf)?;
        Ok(functions::case(vec![(exists, rebuilt)], None, &self.conf)?.with(details))
    }

    /// `parent` with its field at `path` set to `value`, or without that field.
    pub(super) fn update_field(
        &self,
        parent: &Attribute,
        path: &[String],
        value: Option<&Attribute>,
    ) -> Result<TypedExpr> {
        let mut fields = self.fields(parent)?;
        // In the new struct, a field is no more nullable than it was, even if the struct may be NULL.
        fields.iter_mut().enumerate().for_each(|(index, field)| field.value.details = parent.value.details.part(index));
        let Some((name, rest)) = path.split_first() else { return Ok(parent.value.clone()) };
        let value = match rest {
            [] => {
                value.map(|value| value.value.clone().with(value.value.details.derived(value.value.details.not_null)))
            }
            rest => Some(self.update_field(&self.extract_named(parent.clone(), name)?, rest, value)?),
        };
        let is_meant = |field: &Attribute| self.conf.same_name(&field.name, name);
        match value.map(|value| Attribute::new(name, value)) {
            Some(new) if !fields.iter().any(is_meant) => fields.push(new),
            Some(new) => fields.iter_mut().filter(|field| is_meant(field)).for_each(|field| *field = new.clone()),
            None => fields.retain(|field| !is_meant(field)),
        }
        if fields.is_empty() {
            let message = format!("Cannot drop all fields of the struct {}.", parent.quoted());
            return Err(SqlError::new("DATATYPE_MISMATCH.CANNOT_DROP_ALL_FIELDS", message));
        }
        self.rebuild_struct(&parent.value, fields)
    }
}
