//! The XML functions.

mod document;
mod infer;
mod reader;
mod writer;
mod xpath;

use datafusion::arrow::array::{AsArray, new_empty_array};
use serde::{Deserialize, Serialize};

use super::schema_text;
use crate::conf::SqlConf;
use crate::datasource::json::has_other_keys;
use crate::datasource::options::invalid;
use crate::datasource::textual::{Damage, Times};
use crate::error::Result;
use crate::functions::TypedExpr;
use crate::functions::call::Call;
use crate::functions::function::Function;
use crate::functions::signature::{ANY, mismatch, unexpected_type};
use crate::types::{SparkType, parse};

pub(super) fn functions() -> Vec<Function> {
    let own = [
        Function::scalar(&["from_xml"], &[ANY, ANY, ANY], from_xml)
            .optional(1)
            .kernel(|args| args.format::<Xml>()?.parse_strings(args.expanded(0)?.as_string_view(), &args.result))
            .can_fail()
            .nullable()
            .written("from_xml({})")
            .note("No maps, variants, binary values, intervals, arrays of arrays or `xs_any`, and no XSD"),
        Function::scalar(&["to_xml"], &[ANY, ANY], to_xml)
            .optional(1)
            .kernel(|args| args.format::<Xml>()?.write(&args.expanded(0)?, &args.types[0]))
            .can_fail()
            .nullable()
            .written("to_xml({})")
            .note("No variants"),
        Function::scalar(&["schema_of_xml"], &[ANY, ANY], |mut call| {
            let xml = Xml::new(&mut call)?;
            xml.damage.check_function(call.name(), &SparkType::String)?;
            Ok(schema_text(&xml.infer(&call.sample()?)?))
        })
        .optional(1)
        .written("schema_of_xml({})"),
    ];
    own.into_iter().chain(xpath::functions()).collect()
}

/// Spark's options, by their meaning.
#[derive(Serialize, Deserialize)]
struct Xml {
    conf: SqlConf,
    times: Times,
    damage: Damage,
    /// What the name of a field starts with if it stands for an attribute.
    attribute_prefix: String,
    /// The name of the field that stands for an element's own text.
    value_tag: String,
    wildcard: String,
    null_value: Option<String>,
    row_tag: String,
    array_element: String,
    indent: String,
    excludes_attributes: bool,
    ignores_spaces: bool,
    ignores_namespace: bool,
    infers_types: bool,
    prefers_date: bool,
    prefers_decimal: bool,
    validates_names: bool,
}

impl Xml {
    fn new(call: &mut Call) -> Result<Self> {
        let options = &mut call.take_options(&["rowValidationXSDPath", "singleVariantColumn"])?;
        let mut text = |key, default: &str| options.take(key).unwrap_or_else(|| default.to_owned());
        let xml = Self {
            conf: call.conf.clone(),
            attribute_prefix: text("attributePrefix", "_"),
            value_tag: text("valueTag", "_VALUE"),
            wildcard: text("wildcardColName", "xs_any"),
            row_tag: parse::java_trim(&text("rowTag", "ROW")).to_owned(),
            array_element: text("arrayElementName", "item"),
            indent: text("indent", "    "),
            null_value: options.take("nullValue"),
            times: Times::new(options, call.conf)?,
            damage: Damage::new(options, call.conf)?,
            excludes_attributes: options.take_bool("excludeAttribute")?.unwrap_or(false),
            ignores_spaces: options.take_bool("ignoreSurroundingSpaces")?.unwrap_or(true),
            ignores_namespace: options.take_bool("ignoreNamespace")?.unwrap_or(false),
            infers_types: options.take_bool("inferSchema")?.unwrap_or(true),
            prefers_date: options.take_bool("preferDate")?.unwrap_or(true),
            prefers_decimal: options.take_bool("prefersDecimal")?.unwrap_or(false),
            validates_names: options.take_bool("validateName")?.unwrap_or(true),
        };
        if xml.row_tag.is_empty() || xml.row_tag.starts_with('<') || xml.row_tag.ends_with('>') {
            Err(invalid("rowTag", &xml.row_tag, "it must be a name, with no angle brackets"))
        } else if xml.value_tag.is_empty() || xml.value_tag == xml.attribute_prefix {
            Err(invalid("valueTag", &xml.value_tag, "it must be neither empty nor the attributePrefix"))
        } else {
            Ok(xml)
        }
    }

    fn trim<'a>(&self, text: &'a str) -> &'a str {
        if self.ignores_spaces { parse::java_trim(text) } else { text }
    }

    /// The name of the field for an element, or what follows the prefix for an attribute.
    fn name<'a>(&self, written: &'a str) -> &'a str {
        if self.ignores_namespace { document::local_name(written) } else { written }
    }
}

fn from_xml(mut call: Call) -> Result<TypedExpr> {
    let (schema, xml) = (call.take_schema(1)?, Xml::new(&mut call)?);
    if !matches!(schema.0, SparkType::Struct(_) | SparkType::Variant) {
        return Err(mismatch(
            call.name(),
            "INVALID_XML_SCHEMA",
            format!("it needs a struct, and not {}", schema.0.sql()),
        ));
    } else if schema.0.contains(has_other_keys) {
        return Err(mismatch(call.name(), "INVALID_XML_MAP_KEY_TYPE", "the keys of a map must be strings"));
    }
    xml.check_readable(&schema.0)?;
    call.check_parsing(&xml.damage, &schema.0)?;
    call.parsing(&xml, schema)
}

fn to_xml(mut call: Call) -> Result<TypedExpr> {
    call.type_null()?;
    let (xml, source) = (Xml::new(&mut call)?, call.arg_type(0));
    if !matches!(source, SparkType::Struct(_) | SparkType::Variant) {
        return Err(unexpected_type(call.name(), 0, "struct", source));
    } else if xml.attribute_prefix.is_empty() {
        return Err(invalid("attributePrefix", "", "it cannot be empty"));
    }
    // A bad pattern, or a type that cannot be written, is found before anything runs.
    xml.write(&new_empty_array(&source.to_arrow()), source)?;
    call.returning_with(&xml, SparkType::String)
}
