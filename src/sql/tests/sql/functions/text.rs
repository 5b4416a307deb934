//! Text against independent implementations, and through round trips.

use chrono::{DateTime, Datelike, NaiveDate};
use datafusion::arrow::array::{
    ArrayRef, AsArray, Date32Array, Decimal128Array, DurationMicrosecondArray, Float32Array, Float64Array, Int32Array,
    IntervalYearMonthArray, StringViewArray, TimestampMicrosecondArray,
};
use datafusion::arrow::datatypes::Int32Type;
use fastrand::Rng;
use firesteel_sql::functions::cast;
use firesteel_sql::types::{SparkType, to_text};

use super::{Input, array, conf};

#[test]
fn every_value_survives_a_cast_to_text_and_back() {
    let mut rng = Rng::with_seed(7);
    let bits: Vec<i64> = (0..3000).map(|_| rng.i64(..) >> rng.u32(..64)).collect();
    let bits = || bits.iter().copied();
    let decimals = Decimal128Array::from_iter_values(bits().map(|bits| i128::from(bits) << 60));
    let doubles = bits().flat_map(|bits| [f64::from_bits(bits as u64), bits as f64]).filter(|value| !value.is_nan());
    let floats = bits().flat_map(|bits| [f32::from_bits(bits as u32), bits as f32]).filter(|value| !value.is_nan());
    let columns: [(SparkType, ArrayRef); 7] = [
        (SparkType::Double, array(Float64Array::from_iter_values(doubles))),
        (SparkType::Float, array(Float32Array::from_iter_values(floats))),
        (SparkType::Decimal(38, 30), array(decimals.with_precision_and_scale(38, 30).unwrap())),
        (SparkType::Date, array(Date32Array::from_iter_values(bits().map(|bits| bits as i32)))),
        (SparkType::TimestampNtz, array(TimestampMicrosecondArray::from_iter_values(bits()))),
        (SparkType::YEAR_TO_MONTH, array(IntervalYearMonthArray::from_iter_values(bits().map(|bits| bits as i32)))),
        (SparkType::DAY_TO_SECOND, array(DurationMicrosecondArray::from_iter_values(bits()))),
    ];
    for ((data_type, values), ansi) in columns.iter().flat_map(|column| [(column, true), (column, false)]) {
        let (input, conf) = (Input::new([(data_type.clone(), values.clone())]), conf(ansi, "UTC"));
        let text = cast(input.columns[0].clone(), &SparkType::String, &conf).unwrap();
        assert!(input.evaluate(&cast(text, data_type, &conf).unwrap()).unwrap() == values.clone(), "{data_type}");
    }
}

#[test]
fn the_fields_of_a_date_are_chronos() {
    let mut rng = Rng::with_seed(8);
    let days: Vec<i32> = (0..5000).map(|_| rng.i32(-90_000_000..90_000_000) >> rng.u32(..16)).collect();
    let input = Input::new([(SparkType::Date, array(Date32Array::from(days.clone())))]);
    type Field = fn(NaiveDate) -> i32;
    let fields: [(_, Field); 6] = [
        ("year", |date| date.year()),
        ("month", |date| date.month() as i32),
        ("day", |date| date.day() as i32),
        ("dayofyear", |date| date.ordinal() as i32),
        ("dayofweek", |date| date.weekday().number_from_sunday() as i32),
        ("weekofyear", |date| date.iso_week().week() as i32),
    ];
    for (name, field) in fields {
        let expected: Int32Array = days.iter().map(|days| field(NaiveDate::from_epoch_days(*days).unwrap())).collect();
        assert!(*input.call(name, &conf(true, "UTC")).unwrap().as_primitive::<Int32Type>() == expected, "{name}");
    }
}

#[test]
fn a_wall_clock_time_is_read_back_as_the_earliest_instant_that_shows_it() {
    for zone in ["America/New_York", "Australia/Lord_Howe", "Pacific/Apia"] {
        // Every 50 minutes of 2011, when Samoa also skipped a whole day.
        let instants = (0..10_600).map(|step| (1_293_840_000 + step * 3000) * 1_000_000);
        let values = TimestampMicrosecondArray::from_iter_values(instants.clone()).with_timezone("UTC");
        let (input, conf) = (Input::new([(SparkType::Timestamp, array(values))]), conf(true, zone));
        let text = cast(input.columns[0].clone(), &SparkType::String, &conf).unwrap();
        let back = input.evaluate(&cast(text, &SparkType::Timestamp, &conf).unwrap()).unwrap();
        let zone: chrono_tz::Tz = zone.parse().unwrap();
        let earliest = |micros| {
            let local = DateTime::from_timestamp_micros(micros).unwrap().with_timezone(&zone).naive_local();
            local.and_local_timezone(zone).earliest().unwrap().naive_utc().to_string()
        };
        let in_utc = to_text(&back, &SparkType::Timestamp, &super::conf(true, "UTC")).unwrap();
        assert!(in_utc.iter().flatten().eq(instants.map(earliest)), "{zone}");
    }
}

fn matches(text: &[char], pattern: &[&str]) -> bool {
    match (text, pattern) {
        (_, []) => text.is_empty(),
        (_, ["%", rest @ ..]) => (0..=text.len()).any(|skipped| matches(&text[skipped..], rest)),
        ([], _) => false,
        ([first, text @ ..], [token, rest @ ..]) => (*token == "_" || token.ends_with(*first)) && matches(text, rest),
    }
}

#[test]
fn like_matches_as_a_backtracking_matcher_does() {
    let mut rng = Rng::with_seed(9);
    let texts: Vec<Vec<char>> = (0..300)
        .map(|_| (0..rng.usize(..5)).map(|_| rng.choice(['a', 'é', '%', '_', '\\', '\n']).unwrap()).collect())
        .collect();
    let column = StringViewArray::from_iter_values(texts.iter().map(String::from_iter));
    let input = Input::new([(SparkType::String, array(column))]);
    for _ in 0..400 {
        let tokens = ["a", "é", "%", "%", "_", "\\%", "\\_", "\\\\", "."];
        let pattern: Vec<&str> = (0..rng.usize(..5)).map(|_| rng.choice(tokens).unwrap()).collect();
        let args = vec![input.columns[0].clone(), firesteel_sql::functions::TypedExpr::string(&pattern.concat())];
        let result =
            input.evaluate(&firesteel_sql::functions::call("like", args, &conf(true, "UTC")).unwrap()).unwrap();
        for (text, result) in texts.iter().zip(result.as_boolean()) {
            assert_eq!(result, Some(matches(text, &pattern)), "{text:?} LIKE {pattern:?}");
        }
    }
}
