//! JSON, CSV, XML and variants: what is written can be read, and no damage makes a kernel panic.

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray, Int64Array, StringViewArray, StructArray};
use fastrand::Rng;
use firesteel_sql::conf::SqlConf;
use firesteel_sql::error::Result;
use firesteel_sql::functions::{self, TypedExpr};
use firesteel_sql::types::{SparkType, StructField};
use serde_json::Value;

use super::{Input, array};

/// Calls `name` on `values` and on constant strings.
fn apply(name: &str, (data_type, values): &(SparkType, ArrayRef), constants: &[&str]) -> Result<(SparkType, ArrayRef)> {
    let input = Input::new([(data_type.clone(), values.clone())]);
    let args = input.columns.iter().cloned().chain(constants.iter().map(|text| TypedExpr::string(text)));
    let call = functions::call(name, args.collect(), &SqlConf::default())?;
    Ok((call.data_type.clone(), input.evaluate(&call)?))
}

fn strings(texts: impl IntoIterator<Item = String>) -> (SparkType, ArrayRef) {
    (SparkType::String, array(StringViewArray::from_iter_values(texts)))
}

fn random_text(rng: &mut Rng) -> String {
    let alphabet: Vec<_> = "ab1 ,\"'\\<>&]\n\té😀\u{e000}".chars().collect();
    let most = [3, 80][rng.usize(..2)];
    format!("x{}y", (0..rng.usize(..most)).map(|_| alphabet[rng.usize(..alphabet.len())]).collect::<String>())
}

/// Some have more than 255 parts, and so are encoded with wider numbers.
fn random_json(rng: &mut Rng, depth: usize) -> Value {
    let parts = if depth == 1 && rng.usize(..40) == 0 { 300 } else { rng.usize(..4) };
    match rng.usize(..if depth == 0 { 4 } else { 8 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => (rng.i64(..) >> rng.u32(..64)).into(),
        3 => random_text(rng).into(),
        4 | 5 => (0..parts).map(|_| random_json(rng, depth - 1)).collect(),
        _ => (0..parts).map(|_| (random_text(rng), random_json(rng, depth - 1))).collect(),
    }
}

#[test]
fn a_document_keeps_its_value_as_a_variant_and_as_a_part() {
    let mut rng = Rng::with_seed(1);
    let values: Vec<_> = (0..300).map(|_| Value::from_iter([random_json(&mut rng, 3)])).collect();
    let texts = strings(values.iter().map(|value| format!("{{\"z\": 0, \"a\": {value:#}}}")));
    let variants = apply("variant_get", &apply("parse_json", &texts, &[]).unwrap(), &["$.a"]).unwrap();
    for written in [apply("to_json", &variants, &[]), apply("get_json_object", &texts, &["$.a"])] {
        let (_, written) = written.unwrap();
        let read = written.as_string_view().iter().map(|text| serde_json::from_str::<Value>(text.unwrap()).unwrap());
        assert_eq!(read.collect::<Vec<_>>(), values);
    }
}

#[test]
fn a_struct_that_is_written_is_read_back() {
    let mut rng = Rng::with_seed(2);
    let texts: StringViewArray = (0..3000).map(|_| (rng.u8(..9) > 0).then(|| random_text(&mut rng))).collect();
    let numbers: Int64Array = (0..3000).map(|_| (rng.u8(..9) > 0).then(|| rng.i64(-i64::MAX..))).collect();
    let fields = [("s", SparkType::String), ("n", SparkType::Long)];
    let data_type =
        SparkType::Struct(fields.map(|(name, data_type)| StructField { name: name.into(), data_type }).into());
    let datafusion::arrow::datatypes::DataType::Struct(fields) = data_type.to_arrow() else { unreachable!() };
    let nulls = (0..3000).map(|_| rng.u8(..9) > 0).collect();
    let structs =
        (data_type, array(StructArray::new(fields, vec![array(texts), array(numbers)], Some(nulls)).slice(7, 2900)));
    for (write, read, constants) in [
        ("to_json", "from_json", &["s STRING, n BIGINT"][..]),
        ("to_csv", "from_csv", &["s STRING, n BIGINT"]),
        ("to_xml", "from_xml", &["s STRING, n BIGINT"]),
        ("to_variant_object", "variant_get", &["$", "s STRING, n BIGINT"]),
    ] {
        let again = apply(read, &apply(write, &structs, &[]).unwrap(), constants).unwrap();
        assert!(again == structs, "{read} of {write}");
    }
}

/// `text` with a few of its characters dropped, or put in other places.
fn damaged<T: Copy>(rng: &mut Rng, mut text: Vec<T>) -> Vec<T> {
    for _ in 0..rng.usize(1..4) {
        let (from, to) = (rng.usize(..text.len()), rng.usize(..text.len()));
        match rng.u8(..3) {
            0 => drop(text.remove(to)),
            1 => text.insert(to, text[from]),
            _ => text[to] = text[from],
        }
    }
    text
}

#[test]
fn damaged_text_gives_a_value_or_an_error() {
    const JSON: &str = r#"{"a":[1,{"b":"é\u00e9😀"},-2.5e3],'c':{"b":null,"a":[true]}}"#;
    const XML: &str =
        r#"<?xml version="1.0"?><r a='é&lt;'><a>1</a><c b="2"><b>😀&#65;</b>t<![CDATA[]]]></c><!--é--><a/></r>"#;
    const XPATH: &str =
        "concat(//a[. > -1][last()]/../c/@b | (r/*)[2]/preceding-sibling::n:*, substring('é😀', 2 div 1))";
    let mut rng = Rng::with_seed(3);
    let mut damage = |text: &str| String::from_iter(damaged(&mut rng, text.chars().collect()));
    for (name, text, constants) in [
        ("from_json", JSON, &["a ARRAY<VARIANT>, c MAP<STRING, STRING>, _corrupt_record STRING"][..]),
        ("get_json_object", JSON, &["$.a[*].b"]),
        ("json_object_keys", JSON, &[]),
        ("try_parse_json", JSON, &[]),
        ("from_csv", "1,\"é\\\"\n😀\",,\"\"", &["a INT, b STRING, _corrupt_record STRING"]),
        ("from_xml", XML, &["a ARRAY<INT>, c STRUCT<_b: INT, b: STRING, _VALUE: ARRAY<STRING>>, _a STRING"]),
    ] {
        let (_, values) = apply(name, &strings((0..2000).map(|_| damage(text))), constants).unwrap();
        assert!(values.len() == 2000 && values.null_count() < 2000, "{name}");
        values.to_data().validate_full().unwrap();
    }
    let pairs = (0..500).flat_map(|_| [(damage(XML), XPATH.to_owned()), (XML.to_owned(), damage(XPATH))]);
    let sound = pairs.filter(|(text, path)| apply("xpath_string", &strings([text.clone()]), &[path]).is_ok()).count();
    assert!((1..1000).contains(&sound));
}

#[test]
fn damaged_variants_give_a_value_or_an_error() {
    let mut rng = Rng::with_seed(4);
    let (_, sound) =
        apply("parse_json", &strings([r#"{"a":[1,300,2.5,1e3,"é"],"b":{"a":null}}"#.into()]), &[]).unwrap();
    let mut errors = 0;
    for _ in 0..500 {
        let (fields, mut parts, _) = sound.as_struct().clone().into_parts();
        let part = &mut parts[rng.usize(..2)];
        let mut bytes = damaged(&mut rng, part.as_binary_view().value(0).to_vec());
        let at = rng.usize(..bytes.len());
        bytes[at] = rng.u8(..);
        *part = array(BinaryViewArray::from_iter_values([bytes]));
        let variants = (SparkType::Variant, array(StructArray::new(fields, parts, None)));
        for (name, constants) in
            [("to_json", &[][..]), ("schema_of_variant", &[]), ("try_variant_get", &["$", "a ARRAY<INT>, b VARIANT"])]
        {
            errors += usize::from(apply(name, &variants, constants).is_err());
        }
    }
    assert!((1..1500).contains(&errors));
}

#[test]
fn deep_documents_need_no_deep_stack() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    let variants = apply("try_parse_json", &strings([nested(1000), nested(1001)]), &[]).unwrap();
    let (_, texts) = apply("to_json", &apply("variant_get", &variants, &["$"]).unwrap(), &[]).unwrap();
    assert_eq!(texts.as_string_view().iter().collect::<Vec<_>>(), [Some(&*nested(1000)), None]);
    assert_eq!(apply("schema_of_variant", &variants, &[]).unwrap_err().class(), Some("STATEMENT_TOO_COMPLEX"));

    let deep = strings(["<a>".repeat(50_000) + "x" + &"</a>".repeat(50_000)]);
    assert_eq!(apply("xpath_string", &deep, &["count(//a)"]).unwrap().1.as_string_view().value(0), "50000");
    assert_eq!(apply("from_xml", &deep, &["a STRUCT<b: INT>"]).unwrap().1.as_struct().column(0).null_count(), 0);
    assert!(apply("xpath_string", &deep, &[&"a[".repeat(50_000)]).is_err());
}
