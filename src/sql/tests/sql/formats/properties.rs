//! What holds of any file, however it is cut into slices, chunks and batches.

use std::fs;

use fastrand::Rng;

use super::{parts, read};
use crate::support::{PROCESSES, THREADS, rows, session};

const SLICE_BYTES: &str = "spark.sql.files.maxPartitionBytes";

#[test]
fn each_line_is_read_once_wherever_the_file_is_cut() {
    let mut random = Rng::with_seed(1);
    for slice_bytes in ["1", "2", "3", "7", "50"] {
        let session = session(THREADS, &[(SLICE_BYTES, slice_bytes)]);
        for (option, ends) in [("", &["\n", "\r\n", "\r"][..]), ("lineSep '<é>'", &["<é>"]), ("lineSep '||'", &["||"])]
        {
            let lines: Vec<_> = (0..12).map(|number| format!("{number}{}", "é<".repeat(random.usize(..3)))).collect();
            let text: String = lines.iter().flat_map(|line| [line, ends[random.usize(..ends.len())]]).collect();
            assert_eq!(read(&session, "a.txt", format!("\u{feff}{text}"), "USING text", option).unwrap(), lines);
        }
    }
}

#[test]
fn inference_over_many_tasks_sees_every_slice_and_one_header() {
    let session = session(PROCESSES, &[(SLICE_BYTES, "200k")]);
    let (mut csv, mut json) = ("n,late,text\r\n".to_owned(), String::new());
    for n in 0..20_000 {
        let (late, text) = (if n == 19_000 { "0.5" } else { "1" }, "x".repeat(50));
        csv += &format!("{n},{late},{text}\r\n");
        json += &format!("{{\"n\":{n},\"late\":{late},\"text\":\"{text}\"}}\n");
    }
    let folder = tempfile::tempdir().unwrap();
    for (format, text, options) in [("csv", csv, ", header true, inferSchema true"), ("json", json, "")] {
        let path = folder.path().join(format);
        fs::write(&path, text).unwrap();
        let view =
            format!("CREATE TEMPORARY VIEW {format} USING {format} OPTIONS (path '{}'{options})", path.display());
        session.sql(&view).unwrap();
        let totals = rows(&session, &format!("SELECT count(*), sum(n), typeof(min(late)), sum(late) FROM {format}"));
        assert_eq!(totals, ["20000,199990000,double,19999.5"]);
    }
}

#[test]
fn records_survive_every_codec_and_every_chunk_boundary() {
    let session = session("local[1]", &[]);
    // One value is longer than a chunk, and most have line breaks, quotes and escapes.
    let source = r#"SELECT id, repeat('é"\\\n,x', CAST(CASE id WHEN 2500 THEN 20000 ELSE id % 9 + 1 END AS INT)) AS s
        FROM range(3000)"#;
    let expected = rows(&session, source);
    for codec in ["none", "gzip", "bzip2", "deflate", "zstd", "snappy", "lz4"] {
        for (format, option) in [("csv", ", multiLine true"), ("json", "")] {
            if format == "json" && codec != "none" {
                continue;
            }
            let folder = tempfile::tempdir().unwrap();
            let options = format!("compression '{codec}'{option}");
            let path = folder.path().display();
            session
                .sql(&format!("INSERT OVERWRITE DIRECTORY '{path}' USING {format} OPTIONS ({options}) {source}"))
                .unwrap();
            let [file] = &parts(folder.path())[..] else { panic!("one task writes one file") };
            let (name, bytes) = (file.file_name().unwrap().to_str().unwrap(), fs::read(file).unwrap());
            let table = format!("(id BIGINT, s STRING) USING {format}");
            assert!(read(&session, name, &bytes, &table, &options).unwrap() == expected, "{name}");

            let cuts = [3, bytes.len() / 3, bytes.len() - 1].map(|length| &bytes[..length]);
            for spoiled in cuts.into_iter().chain([&b"1,not compressed\n"[..]]).filter(|_| codec != "none") {
                let error = read(&session, name, spoiled, &table, &options).map(drop).unwrap_err().to_string();
                assert!(error.contains(name) && error.contains("its name says"), "{error}");
            }
        }
    }
}

#[test]
fn one_json_document_can_hold_more_rows_than_a_batch() {
    let session = session("local[1]", &[]);
    let objects: Vec<_> = (0..20_000).map(|n| format!("{{\"n\": {n}}}")).collect();
    let found = read(&session, "a.json", format!("[{}]", objects.join(",\n")), "USING json", "multiLine true").unwrap();
    assert!(found.into_iter().eq((0..20_000).map(|n| n.to_string())));
}

#[test]
fn numbers_are_read_as_casts_read_them() {
    let (session, mut random) = (session("local[1]", &[]), Rng::with_seed(2));
    let mut number = || {
        let whole = random.u128(..) % 10u128.pow(random.u32(1..22));
        let fraction: String = (0..random.usize(..22) / random.usize(1..5)).map(|_| random.digit(10)).collect();
        format!(
            "{}{whole}{}{fraction}",
            if random.bool() { "-" } else { "" },
            if fraction.is_empty() { "" } else { "." }
        )
    };
    // Spark reads JSON's `-0` as a whole number, which has no sign.
    let numbers: Vec<_> = (0..5000).map(|_| number()).filter(|number| number != "-0").collect();
    let csv: String = numbers.iter().map(|n| format!("{n},{n},{n},{n},{n}\n")).collect();
    let json: String =
        numbers.iter().map(|n| format!("{{\"s\":{n},\"l\":{n},\"f\":{n},\"d\":{n},\"m\":{n}}}\n")).collect();
    let folder = tempfile::tempdir().unwrap();
    for (format, text) in [("csv", csv), ("json", json)] {
        let path = folder.path().join(format);
        fs::write(&path, text).unwrap();
        let schema = "s STRING, l BIGINT, f FLOAT, d DOUBLE, m DECIMAL(20,4)";
        session
            .sql(&format!(
                "CREATE TEMPORARY VIEW {format} ({schema}) USING {format} OPTIONS (path '{}')",
                path.display()
            ))
            .unwrap();
        let casts = "try_cast(s AS BIGINT), try_cast(s AS FLOAT), try_cast(s AS DOUBLE), try_cast(s AS DECIMAL(20,4))";
        let expected = rows(&session, &format!("SELECT s, {casts} FROM {format}"));
        assert_eq!(expected.len(), numbers.len());
        for (found, expected) in rows(&session, &format!("SELECT * FROM {format}")).iter().zip(&expected) {
            assert_eq!(found, expected);
        }
    }
}

#[test]
fn no_text_makes_a_reader_fail_in_the_default_mode() {
    let (session, mut random) = (session("local[1]", &[]), Rng::with_seed(3));
    let pieces: Vec<&[u8]> = r#"{ } [ ] " ' \ \u , : , " {"a": "b": [{"c": 1 - 0 . e é 🙂 / /* */ true N I + # ||"#
        .split(' ')
        .map(str::as_bytes)
        .chain([&b"\n"[..], b"\r", b" ", b"\t", b"\0", b"\xff"])
        .collect();
    let csv =
        ["multiLine true", "sep '||'", "sep 'é'", "escape '\"'", "quote ''", "escape ''", "comment '#'", "lineSep '.'"];
    let csv =
        [&csv[..], &["ignoreLeadingWhiteSpace true", "ignoreTrailingWhiteSpace true", "encoding 'latin1'"]].concat();
    let json = [
        "allowComments true",
        "allowUnquotedFieldNames true",
        "allowBackslashEscapingAnyCharacter true",
        "encoding 'latin1'",
    ];
    let tables = [
        ("(a INT, b STRING, c TIMESTAMP, _corrupt_record STRING) USING csv", &csv[..]),
        ("(a ARRAY<STRUCT<c: STRING, a: MAP<STRING, ARRAY<INT>>>>, b STRING, c DATE) USING json", &json),
    ];
    for _ in 0..40 {
        for (table, options) in tables {
            let mut options: Vec<_> = options.iter().copied().filter(|_| random.u8(..3) == 0).collect();
            options.dedup_by_key(|option| option.split(' ').next());
            let options = options.iter().filter(|option| **option != "escape ''" || !options.contains(&"escape '\"'"));
            let options = options.copied().collect::<Vec<_>>().join(", ");
            let text: Vec<u8> = (0..8000).flat_map(|_| pieces[random.usize(..pieces.len())]).copied().collect();
            assert!(!read(&session, "a", &text, table, &options).unwrap().is_empty());
            let inferred = read(&session, "a", &text, table.rsplit_once(") ").unwrap().1, &options);
            // Nonsense can have names that differ only in case, or no column but that for damaged records.
            let is_expected =
                |message: String| ["COLUMN_ALREADY_EXISTS", "ONLY_CORRUPT"].iter().any(|class| message.contains(class));
            assert!(inferred.as_ref().err().is_none_or(|error| is_expected(error.to_string())), "{inferred:?}");
        }
    }
}
