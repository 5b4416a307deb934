//! JSON that no schema has checked: the pod templates in a spec.

use std::fmt;

use firesteel_api::spelling;
use serde::de::{Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

/// Over twice as deep as any field of a spec, and well short of the depth at which the JSON decoder gives up.
const MAX_DEPTH: usize = 48;

/// Decodes any JSON, with null for what lies too deep. An error would end the watch that all objects arrive by.
pub(crate) fn shallow<'de, D: Deserializer<'de>>(json: D) -> Result<Value, D::Error> {
    Levels(MAX_DEPTH).deserialize(json)
}

/// How many more levels to decode.
#[derive(Clone, Copy)]
struct Levels(usize);

impl<'de> DeserializeSeed<'de> for Levels {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Value, D::Error> {
        match self.0.checked_sub(1) {
            Some(levels) => json.deserialize_any(Levels(levels)),
            None => IgnoredAny::deserialize(json).map(|_| Value::Null),
        }
    }
}

macro_rules! visit_scalars {
    ($($visit:ident: $scalar:ty),*) => {
        $(fn $visit<E>(self, scalar: $scalar) -> Result<Value, E> {
            Ok(scalar.into())
        })*
    };
}

impl<'de> Visitor<'de> for Levels {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element_seed(self).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some(name) = entries.next_key()? {
            fields.insert(name, entries.next_value_seed(self)?);
        }
        Ok(fields.into())
    }
}

/// The paths, below `path`, of the fields of `given` that are not in `understood`, each with any that it is a slip for.
pub fn unknown_fields(path: &str, given: &Value, understood: &Value) -> Vec<String> {
    match (given, understood) {
        (Value::Object(given), Value::Object(understood)) => {
            let unknown = |(name, value): (&String, &Value)| match understood.get(name) {
                Some(known) => unknown_fields(&format!("{path}.{name}"), value, known),
                None if value.is_null() => Vec::new(),
                None => vec![match spelling::closest(name, understood.keys().map(String::as_str)) {
                    Some(intended) => format!("{path}.{name} (did you mean {intended}?)"),
                    None => format!("{path}.{name}"),
                }],
            };
            given.iter().flat_map(unknown).collect()
        }
        (Value::Array(given), Value::Array(understood)) => {
            let items = given.iter().zip(understood).enumerate();
            items.flat_map(|(index, (item, known))| unknown_fields(&format!("{path}[{index}]"), item, known)).collect()
        }
        _ => Vec::new(),
    }
}
