//! Tests of the TPC-H tool. That its queries give the official answers is shown by the benchmark, on Apache Spark.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use arrow::datatypes::DataType;
use firesteel_tpch::Parameters::{Drawn, Validation};
use firesteel_tpch::{QUERIES, TABLES, answer, check, generate, query, views};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::Compression;

fn as_csv(rows: &[Vec<String>]) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(rows[0].iter().map(|_| "column")).unwrap();
    rows.iter().for_each(|row| writer.write_record(row).unwrap());
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

fn run_check(queries: &str, stdin: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_firesteel-tpch"));
    command.args(["check", "--queries", queries]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

#[test]
fn tables_have_dbgens_row_counts_and_plain_types() {
    let dir = tempfile::tempdir().unwrap();
    generate(dir.path(), 0.01).unwrap();
    for (table, rows) in TABLES.iter().zip([1500, 60175, 25, 15000, 2000, 8000, 5, 100]) {
        let file = File::open(dir.path().join(format!("{table}.parquet"))).unwrap();
        let reader = ParquetRecordBatchReaderBuilder::try_new(file).unwrap();
        assert_eq!(reader.metadata().file_metadata().num_rows(), rows, "{table}");
        assert_eq!(reader.metadata().row_group(0).column(0).compression(), Compression::SNAPPY);
        for field in reader.schema().fields() {
            use DataType::*;
            assert!(matches!(field.data_type(), Int32 | Int64 | Utf8 | Date32 | Decimal128(15, 2)), "{field}");
        }
    }
}

#[test]
fn bad_arguments_are_refused() {
    let dir = tempfile::tempdir().unwrap();
    for scale in [0.0, -1.0, f64::NAN] {
        assert!(generate(dir.path(), scale).unwrap_err().to_string().contains("scale factor"));
    }
    for number in [0, 23] {
        assert!(query(number, 1.0, Validation).is_err() && answer(number).is_err());
    }
}

#[test]
fn each_query_is_one_statement_with_every_parameter_filled_in() {
    for number in QUERIES {
        for parameters in [Validation, Drawn(0), Drawn(u64::MAX)] {
            let text = query(number, 1.0, parameters).unwrap();
            assert!(!text.contains([':', ';']), "{text}");
        }
    }
    assert!(query(16, 1.0, Validation).unwrap().contains("(49, 14, 23, 45, 19, 3, 36, 9)"));
    assert!(query(11, 0.01, Validation).unwrap().contains("* 0.0100000000"));
}

#[test]
fn drawn_parameters_follow_the_seed() {
    for number in QUERIES {
        let texts = || (0..20).map(|seed| query(number, 1.0, Drawn(seed)).unwrap()).collect::<BTreeSet<_>>();
        assert!(texts().len() > 2 && texts() == texts(), "query {number}");
    }
}

#[test]
fn query_8_gets_a_nation_with_its_own_region() {
    let texts: Vec<_> = (0..500).map(|seed| query(8, 1.0, Drawn(seed)).unwrap()).collect();
    for (nation, region) in [("'ALGERIA'", "'AFRICA'"), ("'JAPAN'", "'ASIA'"), ("'UNITED STATES'", "'AMERICA'")] {
        let mut of_nation = texts.iter().filter(|text| text.contains(nation)).peekable();
        assert!(of_nation.peek().is_some() && of_nation.all(|text| text.contains(region)), "{nation}");
    }
}

#[test]
fn a_folders_name_stays_text() {
    assert!(views(Path::new(r"/it's\here"))[0].ends_with(r"(path '/it\'s\\here/customer.parquet')"));
}

#[test]
fn a_change_to_any_column_or_to_the_rows_is_noticed() {
    for number in QUERIES.filter(|&number| number != 11) {
        let rows = answer(number).unwrap();
        check(number, &as_csv(&rows)).unwrap();
        for column in 0..rows[0].len() {
            let mut changed = rows.clone();
            changed[0][column].insert(0, '1');
            assert!(check(number, &as_csv(&changed)).is_err(), "query {number}, column {column}");
        }
        assert!(check(number, &as_csv(&[&rows[..], &rows[..1]].concat())).is_err(), "query {number}");
        let reversed: Vec<_> = rows.iter().rev().cloned().collect();
        assert_eq!(check(number, &as_csv(&reversed)).is_ok(), rows.len() == 1, "query {number}");
    }
}

#[test]
fn answer_11_has_whole_part_keys() {
    let rows = answer(11).unwrap();
    assert_eq!(rows.len(), 1048);
    assert_eq!(rows[0], ["129760", "17538456.86"]);
}

#[test]
fn numbers_must_round_to_the_published_cent() {
    for (revenue, right) in [("123141078.2283", true), ("123141078.2249", false), ("123141078.24", false), ("x", false)]
    {
        assert_eq!(check(6, &format!("revenue\n{revenue}\n")).is_ok(), right, "{revenue}");
    }
}

#[test]
fn the_command_checks_every_result_and_names_the_wrong_ones() {
    assert!(run_check("6,14", "a\r\n123141078.23\r\n\r\nb\r\n16.38\r\n").status.success());
    for (stdin, message) in [("a\n123141078.23\n\nb\n17\n", "query 14: row 1"), ("a\n123141078.23\n", "1 results")] {
        let output = run_check("6,14", stdin);
        assert!(!output.status.success());
        assert!(String::from_utf8_lossy(&output.stderr).contains(message), "{output:?}");
    }
}
