//! Calls every scalar function in the manual, and every cast, with awkward values of every type.

use std::collections::BTreeSet;

use datafusion::arrow::array::{ArrayRef, StringViewArray};
use datafusion::arrow::compute::concat;
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::Expr;
use fastrand::Rng;
use firesteel_sql::conf::SqlConf;
use firesteel_sql::error::Result;
use firesteel_sql::functions::{self, Kind, TypedExpr, decode_udf, encode_udf, lookup, try_cast};
use firesteel_sql::types::{SparkType, to_text};

use super::{Input, array, conf};

const ROWS: usize = 4;

/// Each type, with text that casts to its edge values.
const POOLS: [(SparkType, &str); 16] = [
    (SparkType::Boolean, "true|false"),
    (SparkType::Byte, "0|1|-1|127|-128"),
    (SparkType::Short, "0|3|-32768"),
    (SparkType::Integer, "0|1|2|-3|40|2147483647|-2147483648"),
    (SparkType::Long, "0|-1|9223372036854775807|-9223372036854775808"),
    (SparkType::Float, "-0|1.5|nan|inf|3e38"),
    (SparkType::Double, "0|-2.5|nan|-inf|1e308|4.9e-324|1e18"),
    (SparkType::Decimal(5, 2), "0|0.05|-999.99"),
    (SparkType::Decimal(38, 0), "0|99999999999999999999999999999999999999|-7"),
    (SparkType::Decimal(38, 38), "0.5|-0.99999999999999999999999999999999999999"),
    (SparkType::String, "|a|é😀 past twelve bytes|%_|\\|1|-|+é|2024-01-31|T|1:é|day|month|mon|Asia/Tokyo|1e|0x"),
    (SparkType::Binary, "|a|é"),
    (SparkType::Date, "2024-01-31|5881580-07-11|-5877641-06-23"),
    (SparkType::Timestamp, "2024-03-31 02:30|294247-01-10 04:00:54.775807Z|-290308-12-21 19:59:05.224192Z"),
    (SparkType::YEAR_TO_MONTH, "1-2|178956970-7|-178956970-8"),
    (SparkType::DAY_TO_SECOND, "0 0:0:0|106751991 04:00:54.775807|-106751991 04:00:54.775808"),
];

/// Further pools, after those: the function that makes a value, and the pool of its elements.
const COLLECTIONS: [(&str, usize); 5] = [("array", 3), ("array", 6), ("array", 10), ("map", 3), ("array", POOLS.len())];

fn random_collection(rng: &mut Rng, (function, pool): (&str, usize)) -> (SparkType, ArrayRef) {
    let (input, conf) = (Input::new([pool, pool, 0].map(|pool| random_column(rng, pool))), SqlConf::default());
    let [first, second, is_full] = input.columns.clone().try_into().unwrap();
    let call = |name, args| functions::call(name, args, &conf).unwrap();
    let full = match function {
        "map" => call(function, vec![TypedExpr::string("a"), first, TypedExpr::string("1"), second]),
        _ => call(function, vec![first.clone(), second, first]),
    };
    let branches = vec![(is_full.clone(), full), (call("not", vec![is_full]), call(function, Vec::new()))];
    let value = functions::case(branches, None, &conf).unwrap();
    let values = input.evaluate(&value).unwrap();
    (value.data_type, concat(&[&values, &values]).unwrap().slice(1, ROWS))
}

fn random_column(rng: &mut Rng, pool: usize) -> (SparkType, ArrayRef) {
    if let Some(collection) = pool.checked_sub(POOLS.len()) {
        return random_collection(rng, COLLECTIONS[collection]);
    }
    let (data_type, pool) = &POOLS[pool];
    let pool: Vec<_> = pool.split('|').map(Some).chain([None]).collect();
    let texts: StringViewArray = (0..=ROWS).map(|_| pool[rng.usize(..pool.len())]).collect();
    let input = Input::new([(SparkType::String, array(texts))]);
    let cast = functions::cast(input.columns[0].clone(), data_type, &SqlConf::default()).unwrap();
    // A slice, so that kernels meet an offset.
    (data_type.clone(), input.evaluate(&cast).unwrap().slice(1, ROWS))
}

/// Checks that columns, constants and a mix of them give the same, and that the expression can be shipped. Gives
/// whether the call resolves at all.
fn check(input: &Input, conf: &SqlConf, resolve: impl Fn(Vec<TypedExpr>) -> Result<TypedExpr>, rng: &mut Rng) -> bool {
    let Ok(whole) = resolve(input.columns.clone()) else { return false };
    let text = |value: &TypedExpr, row: usize| {
        let texts = to_text(&input.evaluate(value)?, &value.data_type, conf)?;
        Result::Ok(ScalarValue::try_from_array(&texts, row)?)
    };
    let row = rng.usize(..ROWS);
    if let Ok(expected) = text(&whole, row) {
        let constants = (0..input.columns.len()).map(|column| input.constant(row, column));
        let mixed =
            constants.clone().zip(&input.columns).map(|(a, b)| if rng.bool() { a } else { b.clone() }).collect();
        let folded = resolve(constants.collect()).and_then(|folded| text(&folded, row));
        assert_eq!(folded, Ok(expected.clone()), "{} on {:?}", whole.expr, input.batch.slice(row, 1));
        // A constant also meets the other rows, with which it may fail.
        if let Ok(mixed) = resolve(mixed).and_then(|mixed| text(&mixed, row)) {
            assert_eq!(mixed, expected, "{} on {:?}", whole.expr, input.batch);
        }
    }
    let ship = |expr: &Expr| {
        if let Expr::ScalarFunction(call) = expr {
            let mut bytes = Vec::new();
            encode_udf(&call.func, &mut bytes)?;
            assert_eq!(decode_udf(call.name(), &bytes)?, call.func);
        }
        Ok(TreeNodeRecursion::Continue)
    };
    whole.expr.apply(ship).unwrap();
    true
}

fn random_conf(rng: &mut Rng) -> SqlConf {
    conf(rng.bool(), ["UTC", "Europe/Berlin", "-18:00"][rng.usize(..3)])
}

#[test]
fn functions_treat_columns_and_constants_alike_and_never_panic() {
    let mut rng = Rng::with_seed(1);
    let manual = functions::manual();
    let first_names = manual.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    let each = || 0..POOLS.len() + COLLECTIONS.len();
    let types: Vec<_> = each().map(|pool| random_column(&mut rng, pool).0).collect();
    let mut signatures: Vec<Vec<usize>> = each().map(|a| vec![a]).collect();
    signatures.extend(each().flat_map(|a| each().map(move |b| vec![a, b])));
    signatures.extend((0..500).map(|_| (0..3).map(|_| rng.usize(each())).collect()));
    let mut never_resolved = BTreeSet::new();
    for name in first_names.map(|name| name.replace('\\', "")) {
        // The first five would make gigabytes from the largest values, and the last two are random.
        let is_left_out = ["repeat", "space", "lpad", "rpad", "sequence", "rand", "shuffle"].contains(&&*name);
        // Each call of `aes_encrypt` draws a vector of its own.
        if lookup(&name).unwrap().kind() != Kind::Scalar || is_left_out || name == "aes_encrypt" {
            continue;
        }
        let mut resolved = 0;
        rng.shuffle(&mut signatures);
        for pools in &signatures {
            let conf = random_conf(&mut rng);
            let resolve = |args| functions::call(&name, args, &conf);
            let typed = pools.iter().map(|pool| TypedExpr::new(datafusion::prelude::col("c"), types[*pool].clone()));
            if resolved < 100 && resolve(typed.collect()).is_ok() {
                let input = Input::new(pools.iter().map(|pool| random_column(&mut rng, *pool)).collect::<Vec<_>>());
                resolved += usize::from(check(&input, &conf, resolve, &mut rng));
            }
        }
        if resolved == 0 {
            never_resolved.insert(name);
        }
    }
    // These take no arguments or more than three, or need a constant, a struct or a variant.
    let expected = "approx_top_k_estimate current_date current_timestamp current_timezone current_user \
                    date_part datepart e extract from_csv from_json from_xml input_file_block_length \
                    input_file_block_start input_file_name is_variant_null kll_sketch_get_quantile_bigint \
                    kll_sketch_get_quantile_double kll_sketch_get_quantile_float kll_sketch_get_rank_bigint \
                    kll_sketch_get_rank_double kll_sketch_get_rank_float localtimestamp make_timestamp_ltz \
                    make_timestamp_ntz map_from_entries monotonically_increasing_id named_struct pi randn randstr \
                    schema_of_csv schema_of_json schema_of_variant schema_of_xml spark_partition_id to_csv to_number \
                    to_xml try_make_timestamp_ltz try_make_timestamp_ntz try_to_number try_variant_get uniform uuid \
                    variant: variant_get version width_bucket window window_time xpath xpath_boolean xpath_double \
                    xpath_float xpath_int xpath_long xpath_short xpath_string";
    assert_eq!(never_resolved.into_iter().collect::<Vec<_>>().join(" "), expected);
}

#[test]
fn casts_treat_columns_and_constants_alike_and_never_panic() {
    let mut rng = Rng::with_seed(2);
    let targets =
        POOLS.iter().map(|(target, _)| target).chain([&SparkType::TimestampNtz, &SparkType::CalendarInterval]);
    let mut allowed = 0;
    for (target, source) in targets.flat_map(|target| (0..POOLS.len()).map(move |source| (target, source))) {
        for cast in [functions::cast, try_cast].repeat(3) {
            let (input, conf) = (Input::new([random_column(&mut rng, source)]), random_conf(&mut rng));
            allowed += usize::from(check(&input, &conf, |mut args| cast(args.remove(0), target, &conf), &mut rng));
        }
    }
    assert!(allowed > 900, "only {allowed} casts were tried");
}
