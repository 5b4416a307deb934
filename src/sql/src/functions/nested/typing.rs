//! The types in which a collection meets a value or another collection, and what is known of its parts.

use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::functions::TypedExpr;
use crate::functions::call::Call;
use crate::functions::signature::{mismatch, unexpected_type};
use crate::types::SparkType::{self, *};
use crate::types::{Details, tightest_type, wider_type};

/// The type of the elements of an array, or of the keys of a map. Any other type stands for itself.
pub fn element_of(collection: &SparkType) -> &SparkType {
    match collection {
        Array(element) | Map(element, _) => element,
        other => other,
    }
}

/// The type of the values of a map, or of the elements of an array.
pub fn value_of(collection: &SparkType) -> &SparkType {
    if let Map(_, value) = collection { value } else { element_of(collection) }
}

/// `collection`, with other elements or keys.
pub fn with_element(collection: &SparkType, element: SparkType) -> SparkType {
    match collection {
        Map(_, value) => Map(element.into(), value.clone()),
        _ => Array(element.into()),
    }
}

/// The details of the elements of an array, or of the keys of a map.
pub fn element_details(collection: &TypedExpr) -> Details {
    let element = collection.details.part(0);
    element.derived(element.not_null || matches!(collection.data_type, Map(..)))
}

/// Of an array with such elements.
pub fn array_details(not_null: bool, element: Details) -> Details {
    Details::new(not_null).with_parts([element.derived(element.not_null)])
}

/// Of a map with such keys and values.
pub fn map_details(not_null: bool, key: &Details, value: &Details) -> Details {
    Details::new(not_null).with_parts([key.derived(true), value.derived(value.not_null)])
}

/// Whether the two types have one shape, and `test` holds for each pair of their parts that differ.
pub fn all_parts(left: &SparkType, right: &SparkType, test: fn(&SparkType, &SparkType) -> bool) -> bool {
    match (left, right) {
        (Array(left), Array(right)) => all_parts(left, right, test),
        (Map(left_key, left), Map(right_key, right)) => {
            all_parts(left_key, right_key, test) && all_parts(left, right, test)
        }
        (Struct(left), Struct(right)) if left.len() == right.len() => {
            left.iter().zip(right.iter()).all(|(left, right)| all_parts(&left.data_type, &right.data_type, test))
        }
        _ => left == right || test(left, right),
    }
}

/// Whether two types differ at most in the names of their fields.
pub fn have_one_shape(left: &SparkType, right: &SparkType) -> bool {
    all_parts(left, right, |_, _| false)
}

/// Whether Spark casts an argument of type `from` for a parameter of type `to`.
pub fn casts_implicitly(from: &SparkType, to: &SparkType, conf: &SqlConf) -> bool {
    match from {
        String if conf.ansi => to.is_atomic(),
        String => to.is_numeric() || to.is_datetime() || matches!(to, String | Binary),
        _ if !conf.ansi && from.contains(|part| matches!(part, Struct(_))) => {
            have_one_shape(from, to) && tightest(from, to, conf).is_some()
        }
        _ => all_parts(from, to, |from, to| {
            *from == Null
                || (from.is_numeric() && to.is_numeric())
                || (from.is_datetime() && to.is_datetime())
                || (from.is_atomic() && *to == String)
        }),
    }
}

/// A way to find the common type of two. For collections, Spark uses those of the legacy mode in either mode.
pub type Meeting = fn(&SparkType, &SparkType, &SqlConf) -> Option<SparkType>;

/// The common type of two that are of one family.
pub fn tightest(left: &SparkType, right: &SparkType, conf: &SqlConf) -> Option<SparkType> {
    tightest_type(left, right, &SqlConf { ansi: false, ..conf.clone() })
}

/// A common type that may round a decimal, but makes no string of anything else.
pub fn wider(left: &SparkType, right: &SparkType, conf: &SqlConf) -> Option<SparkType> {
    let keeps_strings = |given, common: &SparkType| all_parts(given, common, |from, to| *from == Null || *to != String);
    wider_type(left, right, &SqlConf { ansi: false, ..conf.clone() })
        .filter(|common| keeps_strings(left, common) && keeps_strings(right, common))
}

impl Call<'_> {
    /// Casts the elements or keys of the first argument, and the argument at `index`, to one type, and gives it.
    pub(super) fn meet_element(&mut self, index: usize, meeting: Meeting) -> Result<SparkType> {
        let (collection, value) = (self.arg_type(0).clone(), self.arg_type(index));
        let subclass = if let Map(..) = collection { "MAP_FUNCTION_DIFF_TYPES" } else { "ARRAY_FUNCTION_DIFF_TYPES" };
        let common = self.meet(element_of(&collection), value, meeting).ok_or_else(|| self.differ(subclass, index))?;
        self.coerce(0, &with_element(&collection, common.clone()))?;
        self.coerce(index, &common)?;
        Ok(common)
    }

    pub(super) fn meet(&self, left: &SparkType, right: &SparkType, meeting: Meeting) -> Option<SparkType> {
        let reaches = |common: &SparkType| [left, right].iter().all(|given| casts_implicitly(given, common, self.conf));
        meeting(left, right, self.conf).filter(reaches)
    }

    /// The error for an argument at `index` that does not go with the first.
    pub(super) fn differ(&self, subclass: &str, index: usize) -> SqlError {
        let (first, other) = (self.arg_type(0).sql(), self.arg_type(index).sql());
        mismatch(self.name(), subclass, format!("{other} does not go with {first}"))
    }

    /// Fails unless the argument at `index` is an array.
    pub(super) fn require_array(&self, index: usize) -> Result<()> {
        match self.arg_type(index) {
            Array(_) => Ok(()),
            other => Err(unexpected_type(self.name(), index, "array", other)),
        }
    }

    /// Fails if one of the arguments at `indices` is a NULL of no type.
    pub(super) fn require_typed(&self, indices: &[usize]) -> Result<()> {
        if indices.iter().any(|&index| *self.arg_type(index) == Null) {
            return Err(mismatch(self.name(), "NULL_TYPE", "a NULL argument must be cast to a type"));
        }
        Ok(())
    }

    /// Casts a position, which may be any integer but a `BIGINT`, to `INT`.
    pub(super) fn position(&mut self, index: usize) -> Result<()> {
        match self.arg_type(index) {
            Byte | Short | Integer => self.coerce(index, &Integer),
            other => Err(unexpected_type(self.name(), index, "int", other)),
        }
    }

    /// The type of a map, if its keys may be of type `key`.
    pub(super) fn map_type(&self, key: &SparkType, value: &SparkType) -> Result<SparkType> {
        if key.contains(|part| matches!(part, Map(..) | Variant)) {
            return Err(mismatch(self.name(), "INVALID_MAP_KEY_TYPE", format!("a key cannot be {}", key.sql())));
        }
        Ok(Map(key.clone().into(), value.clone().into()))
    }
}
