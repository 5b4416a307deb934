//! What is refused, what errors say, and where the answer is not Spark's on purpose.

use super::read;
use crate::support::session;

#[test]
fn options_that_are_not_honoured_are_refused_by_name() {
    let session = session("local[1]", &[]);
    for (table, option, named) in [
        ("USING csv", "heder true", "heder"),
        ("USING csv", "locale 'de-DE'", "locale"),
        ("USING csv", "unescapedQuoteHandling 'SKIP_VALUE'", "unescapedQuoteHandling"),
        ("USING csv", "quote 'þ'", "quote"),
        ("USING csv", "encoding 'UTF-32'", "UTF-32"),
        ("USING csv", "singleVariantColumn 'v'", "singleVariantColumn"),
        ("(a TIMESTAMP) USING csv", "timestampFormat 'HH z'", "'z'"),
        ("USING json", "header true", "header"),
        ("USING text", "encoding 'UTF-16'", "encoding"),
    ] {
        let error = read(&session, "a", "1\n", table, option).unwrap_err().to_string();
        assert!(error.starts_with("[NOT_SUPPORTED]") && error.contains(named), "{error}");
    }
}

#[test]
fn errors_name_the_file_or_option_and_the_cause() {
    let session = session("local[1]", &[]);
    let deep = format!("{}1{}", r#"{"a":"#.repeat(60), "}".repeat(60));
    for (content, table, option, expected) in [
        ("1\nx\n", "(a INT) USING csv", "mode 'FAILFAST'", ["/data.", "`a` is no INT. The record is: x"]),
        ("1,2\n", "(a INT) USING csv", "mode 'FAILFAST'", ["/data.", "2 values, and the schema has 1"]),
        (r#"{"a":[]}"#, "(a INT) USING json", "mode 'FAILFAST'", ["/data.", "does not fit its type, in `a`"]),
        ("{\n}", "USING json", "mode 'FAILFAST'", ["/data.", "needs multiLine"]),
        ("{\n}", "USING json", "", ["/data.", "set multiLine"]),
        (&deep, "USING json", "", ["/data.", "nest at most 50 deep"]),
        ("", "USING csv", "", ["/data", "UNABLE_TO_INFER_SCHEMA"]),
        ("1", "USING csv", "mode 'FAILFIRST'", ["`mode`", "FAILFAST"]),
        ("1", "USING csv", "samplingRatio 0", ["`samplingRatio`", "greater than 0"]),
        ("1", "(a DATE) USING csv", "dateFormat 'YYYY-MM-dd'", ["YYYY-MM-dd", "weeks"]),
    ] {
        let error = read(&session, "data", content, table, option).unwrap_err().to_string();
        assert!(expected.iter().all(|part| error.contains(part)), "{error}");
    }
}

#[test]
fn files_that_spark_garbles_are_read_as_they_were_meant() {
    let session = session("local[1]", &[]);
    let wide: Vec<u8> = "\u{feff}a,é\r\nb,\u{a0a}\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(&session, "a", wide, "USING csv", "encoding 'UTF-16'").unwrap(), ["a,é", "b,\u{a0a}"]);
    assert_eq!(read(&session, "a", "a,1\r\nb,2\nc,3\n", "USING csv", "multiLine true").unwrap(), ["a,1", "b,2", "c,3"]);
}

#[test]
fn sampling_looks_at_the_first_records_and_a_share_of_the_rest() {
    let session = session("local[1]", &[]);
    let with_fraction_at = |place| (0..3000).map(|n| if n == place { "0.5\n" } else { "1\n" }).collect::<String>();
    let first_row =
        |place| read(&session, "a", with_fraction_at(place), "USING csv", "inferSchema true, samplingRatio 0.000001");
    assert_eq!(first_row(900).unwrap()[0], "1.0");
    assert_eq!(first_row(2000).unwrap()[0], "1");
}
