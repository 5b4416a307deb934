//! Functions of strings on random text: laws that they keep, and patterns that must not make them panic.

use datafusion::arrow::array::{ArrayRef, AsArray, Decimal128Array, Float64Array, Int64Array, StringViewArray};
use datafusion::arrow::datatypes::Int32Type;
use datafusion::common::utils::datafusion_strsim::levenshtein;
use fastrand::Rng;
use firesteel_sql::conf::SqlConf;
use firesteel_sql::error::{NOT_SUPPORTED, Result};
use firesteel_sql::functions::{self, TypedExpr, cast};
use firesteel_sql::types::SparkType;

use super::{Input, array};

/// Up to `most` of `pieces`, which spaces separate.
fn random_text(rng: &mut Rng, pieces: &str, most: usize) -> String {
    let pieces: Vec<_> = pieces.split(' ').collect();
    (0..rng.usize(..=most)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
}

fn random_texts(rng: &mut Rng, pieces: &str, most: usize, rows: usize) -> (SparkType, ArrayRef) {
    (SparkType::String, array(StringViewArray::from_iter_values((0..rows).map(|_| random_text(rng, pieces, most)))))
}

/// A call of `name` on `value` and some constant strings.
fn call(name: &str, value: &TypedExpr, more: &[&str]) -> Result<TypedExpr> {
    let args = [value.clone()].into_iter().chain(more.iter().map(|text| TypedExpr::string(text)));
    functions::call(name, args.collect(), &SqlConf::default())
}

#[test]
fn decoding_undoes_encoding() {
    let input = Input::new([random_texts(&mut Rng::with_seed(1), "a Z 0 + % \n \0 é 漢 😀 \u{feff}", 90, 300)]);
    let key = "twenty-four bytes of key";
    let pairs: [(_, _, &[&str]); 9] = [
        ("hex", "unhex", &[]),
        ("base64", "unbase64", &[]),
        ("url_encode", "url_decode", &[]),
        ("encode", "decode", &["UTF-8"]),
        ("encode", "decode", &["UTF-16"]),
        ("encode", "decode", &["UTF-16LE"]),
        ("aes_encrypt", "aes_decrypt", &[key]),
        ("aes_encrypt", "aes_decrypt", &[key, "CBC"]),
        ("aes_encrypt", "aes_decrypt", &[key, "ECB"]),
    ];
    for (there, back, more) in pairs {
        let decoded = call(back, &call(there, &input.columns[0], more).unwrap(), more).unwrap();
        let text = cast(decoded, &SparkType::String, &SqlConf::default()).unwrap();
        assert!(input.evaluate(&text).unwrap() == input.batch.column(0).clone(), "{there} {more:?}");
    }
}

#[test]
fn each_row_is_encrypted_with_its_own_vector() {
    let input = Input::new([(SparkType::String, array(StringViewArray::from(vec!["same"; 100])))]);
    for mode in ["GCM", "CBC"] {
        let secrets = input.evaluate(&call("aes_encrypt", &input.columns[0], &["sixteen byte key", mode]).unwrap());
        assert_eq!(secrets.unwrap().as_binary_view().iter().collect::<std::collections::HashSet<_>>().len(), 100);
    }
}

#[test]
fn to_number_reads_what_to_char_writes() {
    let mut rng = Rng::with_seed(2);
    let values =
        Decimal128Array::from_iter_values((0..500).map(|_| rng.i128(-99_999_999..=99_999_999) >> rng.u8(..27)));
    let input = Input::new([(SparkType::Decimal(8, 2), array(values.with_precision_and_scale(8, 2).unwrap()))]);
    for format in ["S000,000.00", "S$999999D99", "999G999.90S"] {
        let read = call("to_number", &call("to_char", &input.columns[0], &[format]).unwrap(), &[format]).unwrap();
        assert!(input.evaluate(&read).unwrap() == input.batch.column(0).clone(), "{format}");
    }
}

#[test]
fn edit_distances_are_those_of_another_implementation() {
    let mut rng = Rng::with_seed(3);
    for pieces in ["a b c", "a b é"] {
        let input = Input::new([(); 2].map(|()| random_texts(&mut rng, pieces, 80, 300)));
        let ours = input.call("levenshtein", &SqlConf::default()).unwrap();
        let text = |column, row| input.batch.column(column).as_string_view().value(row);
        for (row, distance) in ours.as_primitive::<Int32Type>().values().iter().enumerate() {
            assert_eq!(
                *distance as usize,
                levenshtein(text(0, row), text(1, row)),
                "{} {}",
                text(0, row),
                text(1, row)
            );
        }
    }
}

#[test]
fn a_pattern_matches_alike_whichever_engine_runs_it() {
    let mut rng = Rng::with_seed(4);
    let input = Input::new([random_texts(&mut rng, "a b A 1 . \n \r é 😀", 6, 40)]);
    let pieces = r"a b é 😀 . \d \W [^a] [a-b] ( ) (?: (?i) (?m) | * + ? {1,2} ^ $ \b \1 [ \ (?=";
    let mut valid = 0;
    for _ in 0..400 {
        let pattern = random_text(&mut rng, pieces, 4);
        let replace = |pattern: &str| input.evaluate(&call("regexp_replace", &input.columns[0], &[pattern, "<$0>"])?);
        match replace(&pattern) {
            // The look-behind always holds, and calls for the engine that backtracks.
            Ok(plain) => assert!(replace(&format!("(?<!z)(?:{pattern})")).unwrap() == plain, "{pattern}"),
            Err(error) => {
                assert_eq!(error.class(), Some("INVALID_PARAMETER_VALUE.PATTERN"), "{pattern}");
                continue;
            }
        }
        valid += 1;
    }
    assert!(valid > 100, "only {valid} patterns were valid");
}

#[test]
fn patterns_past_the_limits_are_refused_before_any_row() {
    let text = TypedExpr::new(datafusion::prelude::col("c"), SparkType::String);
    for pattern in ["(".repeat(100_000), "[".repeat(100_000), "((a{1000}){1000}){1000}".to_owned()] {
        assert_eq!(call("rlike", &text, &[&pattern]).unwrap_err().class(), Some(NOT_SUPPORTED));
    }
}

#[test]
fn no_format_of_numbers_makes_a_kernel_panic() {
    let (mut rng, conf) = (Rng::with_seed(5), SqlConf::default());
    let doubles = [0.0, -0.5, 0.05, 9.995, 1e-320, f64::MAX, f64::NAN, f64::INFINITY];
    let input = Input::new([
        (SparkType::Double, array(Float64Array::from_iter_values(doubles))),
        (SparkType::Long, array(Int64Array::from_iter_values(doubles.map(|value| -value as i64)))),
    ]);
    let functions = [
        ("format_number", "# # 0 0 , . E0 % ; ' é"),
        ("format_string", "% % %. 1 0 $ - ( , # < d x e f g a s é"),
        ("to_char", "9 9 0 , . $ S MI PR é"),
    ];
    for (name, pieces) in functions {
        let mut formatted = 0;
        for column in input.columns.iter().cycle().take(2000) {
            let mut args = vec![column.clone(), TypedExpr::string(&random_text(&mut rng, pieces, 6))];
            args.rotate_left(usize::from(name == "format_string"));
            let call = functions::call(name, args, &SqlConf { ansi: false, ..conf.clone() });
            formatted += usize::from(call.and_then(|call| input.evaluate(&call)).is_ok());
        }
        assert!(formatted > 100, "{name} took only {formatted} formats");
    }
}
