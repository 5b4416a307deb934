//! Kernels that take many rows or many bytes at once agree with the plain libraries, at every length.

use bigdecimal::BigDecimal;
use bigdecimal::RoundingMode::HalfUp;
use datafusion::arrow::array::{AsArray, BinaryViewArray, Float64Array, StringViewArray};
use datafusion::arrow::datatypes::{Float64Type, Int32Type};
use sha2::Digest;

use super::*;

fn texts(array: &ArrayRef) -> Vec<Option<&str>> {
    array.as_string_view().iter().collect()
}

fn column(texts: &[String]) -> (SparkType, ArrayRef) {
    (SparkType::String, array(StringViewArray::from_iter_values(texts)))
}

fn call_with(input: &Input, name: &str, constants: &[TypedExpr]) -> ArrayRef {
    let args = input.columns.iter().chain(constants).cloned().collect::<Vec<_>>();
    input.evaluate(&functions::call(name, args, &SqlConf::default()).unwrap()).unwrap()
}

/// Texts of every length up to 150, from few letters, so that their parts repeat.
fn random_texts(random: &mut fastrand::Rng) -> Vec<String> {
    let text = |round| {
        let letters = &['a', 'B', '\0', 'ü', 'ß', 'İ', 'Σ', 'ⅰ', '😀'][..random.usize(1..=9)];
        (0..round % 150).map(|_| *random.choice(letters).unwrap()).collect()
    };
    (0..3000).map(text).collect()
}

#[test]
fn each_row_has_the_digest_of_its_own_value() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut values: Vec<Option<Vec<u8>>> =
        (0..555).map(|bytes| Some((0..bytes).map(|_| random.u8(..)).collect())).collect();
    values.extend([None, None]);
    random.shuffle(&mut values);
    let input = Input::new([(SparkType::Binary, array(BinaryViewArray::from_iter(values.clone())))]);
    let (md5, sha2) = (call_with(&input, "md5", &[]), call_with(&input, "sha2", &[TypedExpr::int(256)]));
    for ((value, md5), sha2) in values.iter().zip(texts(&md5)).zip(texts(&sha2)) {
        assert_eq!(md5, value.as_ref().map(|value| hex::encode(md5::Md5::digest(value))).as_deref());
        assert_eq!(sha2, value.as_ref().map(|value| hex::encode(sha2::Sha256::digest(value))).as_deref());
    }
}

#[test]
fn sines_and_cosines_are_nearly_always_those_of_the_library() {
    let mut random = fastrand::Rng::with_seed(2);
    let angles = (0..50_000).map(|_| (random.f64() - 0.5) * 10f64.powi(random.i32(-7..9)));
    let angles: Vec<_> = angles.chain([f64::INFINITY, 1e300, -0.0, std::f64::consts::PI]).collect();
    let input = Input::new([(SparkType::Double, array(Float64Array::from(angles.clone())))]);
    for (name, library) in [("sin", f64::sin as fn(f64) -> f64), ("cos", f64::cos)] {
        let values = call_with(&input, name, &[]);
        let pairs = angles.iter().zip(values.as_primitive::<Float64Type>().values());
        let gaps: Vec<_> = pairs.map(|(angle, value)| value.to_bits().abs_diff(library(*angle).to_bits())).collect();
        assert!(gaps.iter().all(|gap| *gap <= 1) && gaps.iter().sum::<u64>() < 250, "{name}");
    }
}

#[test]
fn texts_of_every_length_are_counted_cut_and_recased() {
    let all = random_texts(&mut fastrand::Rng::with_seed(3));
    let input = Input::new([column(&all)]);
    let [upper, lower, lengths] = ["upper", "lower", "length"].map(|name| call_with(&input, name, &[]));
    let parts = call_with(&input, "substr", &[TypedExpr::int(3), TypedExpr::int(70)]);
    for (row, text) in all.iter().enumerate() {
        assert_eq!(upper.as_string_view().value(row), text.to_uppercase());
        assert_eq!(lower.as_string_view().value(row), text.to_lowercase());
        assert_eq!(lengths.as_primitive::<Int32Type>().value(row) as usize, text.chars().count());
        assert_eq!(parts.as_string_view().value(row), text.chars().skip(2).take(70).collect::<String>());
    }
}

#[test]
fn parts_of_every_length_are_found_at_every_place() {
    let mut random = fastrand::Rng::with_seed(4);
    let all = random_texts(&mut random);
    let part = |text: &String| {
        let most = if random.bool() { 4 } else { 70 };
        let part = text.chars().skip(random.usize(..=text.chars().count())).take(random.usize(1..most));
        part.chain(random.bool().then_some('B')).collect()
    };
    let parts: Vec<String> = all.iter().map(part).collect();
    let input = Input::new([column(&all), column(&parts)]);
    let (places, replaced) = (call_with(&input, "instr", &[]), call_with(&input, "replace", &[TypedExpr::string("-")]));
    for (row, (text, part)) in all.iter().zip(&parts).enumerate().filter(|(_, (_, part))| !part.is_empty()) {
        let place = text.find(part).map_or(0, |at| text[..at].chars().count() + 1);
        assert_eq!(places.as_primitive::<Int32Type>().value(row) as usize, place, "{part:?} in {text:?}");
        assert_eq!(replaced.as_string_view().value(row), text.replace(part, "-"));
    }
}

#[test]
fn groups_at_fixed_places_are_those_that_a_search_finds() {
    let all = random_texts(&mut fastrand::Rng::with_seed(5));
    let input = Input::new([column(&all[..450])]);
    for source in ["a(B+)ü", "(a+)(B)(.)", "(.)(a*)B", "(a+?)(B|ß)", "^(a)?B(.)", "(ü){0}(a+)B", "((a)B+)a", "(a)|(B)"]
    {
        let regex = regex::Regex::new(source).unwrap();
        for group in 1..source.matches('(').count() + 1 {
            let found = call_with(&input, "regexp_extract", &[TypedExpr::string(source), TypedExpr::int(group as i32)]);
            for (text, found) in all.iter().zip(texts(&found)) {
                let expected = regex.captures(text).and_then(|groups| groups.get(group)).map_or("", |it| it.as_str());
                assert_eq!(found, Some(expected), "group {group} of {source} in {text:?}");
            }
        }
    }
}

/// Any bits, everyday numbers, short fractions, and values at which the algorithms change their path.
fn numbers(seed: u64) -> Vec<f64> {
    const TURNS: [u32; 8] = [0, 0x3_988F, 0x6_147A, 0x6_A09C, 0x6_B852, 0x8_0000, 0xB_B67A, 0xF_FFFE];
    let mut random = fastrand::Rng::with_seed(seed);
    let number = |_| match random.u8(..8) {
        0 => f64::from_bits(random.u64(..)),
        1 => random.choice([0.0, -0.0, 5e-324, f64::MAX, f64::INFINITY, f64::NAN]).unwrap(),
        2 => f64::from(random.i32(-20..40)) / 4.0,
        3 | 4 => {
            let high = (random.u32(1020..1027) << 20) + random.choice(TURNS).unwrap() + random.u32(..3) - 1;
            f64::from_bits(u64::from(high) << 32 | u64::from(random.u32(..) * random.u32(..2)))
        }
        _ => random.f64() * 10f64.powi(random.i32(-3..4)),
    };
    (0..50_000).map(number).collect()
}

#[test]
fn logarithms_powers_and_roundings_have_the_bits_of_the_full_functions() {
    let (x, y) = (numbers(1), numbers(2));
    let doubles = |values: &[f64]| (SparkType::Double, array(Float64Array::from(values.to_vec())));
    let bits = |value: f64| if value.is_nan() { u64::MAX } else { value.to_bits() };
    let call = |name, columns: &[&[f64]], constants: &[TypedExpr]| -> Vec<_> {
        let values = call_with(&Input::new(columns.iter().map(|column| doubles(column))), name, constants);
        values.as_primitive::<Float64Type>().iter().map(|value| value.map(bits)).collect()
    };
    // A logarithm with a base has no short cut.
    assert!(call("ln", &[&x], &[]) == call("log", &[&vec![std::f64::consts::E; x.len()], &x], &[]));
    for ((x, y), power) in x.iter().zip(&y).zip(call("pow", &[&x, &y], &[])).filter(|((_, y), _)| y.is_finite()) {
        assert_eq!(power, Some(bits(libm::pow(*x, *y))), "{x:e} to the {y:e}");
    }
    let everyday: Vec<_> = x.into_iter().filter(|x| (1.0..1e9).contains(&x.abs())).collect();
    for scale in [0, 2, 7] {
        for (x, rounded) in everyday.iter().zip(call("round", &[&everyday], &[TypedExpr::int(scale)])) {
            let exact = x.to_string().parse::<BigDecimal>().unwrap().with_scale_round(scale.into(), HalfUp);
            assert_eq!(rounded, Some(bits(exact.to_string().parse().unwrap())), "{x:e} to {scale} places");
        }
    }
}
