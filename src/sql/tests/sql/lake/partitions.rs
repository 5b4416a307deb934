//! Columns in the names of folders.

use firesteel_sql::datasource::partition::{escape, unescape};

use super::*;

#[test]
fn escaping_gives_one_name_and_is_undone() {
    let (mut rng, alphabet) = (fastrand::Rng::with_seed(3), "a%2F/=\n\0\u{7f}é😀 :*".chars().collect::<Vec<_>>());
    for _ in 0..2000 {
        let text: String = (0..rng.usize(..8)).map(|_| alphabet[rng.usize(..alphabet.len())]).collect();
        let escaped = escape(&text);
        assert!(!escaped.contains(['/', '=', '\n', '\0', '*', ':']), "{escaped}");
        assert_eq!(unescape(&escaped), text);
    }
    assert_eq!(unescape("%zz%+1%é%4"), "%zz%+1%é%4");
}

#[test]
fn a_column_has_the_narrowest_type_that_holds_all_its_values() {
    let session = session(THREADS, &[]);
    for (values, data_type, shown) in [
        ("007 __HIVE_DEFAULT_PARTITION__", "int", "7 NULL"),
        ("1 3000000000", "bigint", "1 3000000000"),
        ("1 1.5", "double", "1.0 1.5"),
        ("1.5 3000000000", "string", "1.5 3000000000"),
        ("1 99999999999999999999", "decimal(20,0)", "1 99999999999999999999"),
        ("2024-01-31", "date", "2024-01-31"),
        ("2024-1-31", "string", "2024-1-31"),
        ("01 a%2Fb", "string", "01 a/b"),
    ] {
        let paths: Vec<_> = values.split(' ').map(|value| format!("p={value}/part")).collect();
        let dir = folder_of(&paths.iter().map(String::as_str).collect::<Vec<_>>());
        let sql = format!("SELECT p FROM {} ORDER BY id", table(dir.path()));
        assert_eq!((types(&session, &sql), rows(&session, &sql).join(" ")), (format!("p {data_type}"), shown.into()));
    }
}

#[test]
fn a_schema_and_a_base_path_decide_the_columns() {
    let dir = folder_of(&["a=01/b=x/part", "a=02/b=y/part"]);
    let session = session(THREADS, &[]);
    let base = format!(", basePath '{}'", dir.path().display());
    for (path, columns, options, schema, first) in [
        ("", "(A string, id bigint)", "", "id bigint, A string, b string", "0,01,x"),
        ("a=01", "", "", "id int, b string", "0,x"),
        ("a=01/b=x/part", "", &base, "id int, a int, b string", "0,1,x"),
        ("a=*/b=*", "", "", "id int", "0"),
    ] {
        rows(&session, &view(&dir.path().join(path), columns, options));
        assert_eq!(types(&session, "SELECT * FROM t"), schema);
        assert_eq!(rows(&session, "SELECT * FROM t")[0], first);
    }
    assert!(error_of(&session, &view(dir.path(), "(id int, b int)", "")).starts_with("[INVALID_PARTITION_VALUE]"));
    let elsewhere = format!(", basePath '{}/a=02'", dir.path().display());
    assert!(error_of(&session, &view(&dir.path().join("a=01"), "", &elsewhere)).contains("Wrong basePath"));
}

#[test]
fn folders_that_disagree_are_an_error() {
    let session = session(THREADS, &[]);
    for (paths, class) in [
        (["a=1/part", "b=1/part"], "CONFLICTING_PARTITION_COLUMN_NAMES"),
        (["a=1/part", "a=1/b=1/part"], "CONFLICTING_PARTITION_COLUMN_NAMES"),
        (["x/a=1/part", "y/a=1/part"], "CONFLICTING_DIRECTORY_STRUCTURES"),
        (["a=1/part", "other/part"], "CONFLICTING_DIRECTORY_STRUCTURES"),
        (["a=1/part", "a=/part"], "EMPTY_PARTITION_COLUMN_VALUE"),
    ] {
        let error = error_of(&session, &view(folder_of(&paths).path(), "", ""));
        assert!(error.starts_with(&format!("[{class}]")), "{error}");
    }
}

#[test]
fn a_partition_that_no_filter_wants_is_not_opened() {
    let dir = folder_of(&["day=2024-01-01/k=a/part", "day=2024-01-02/k=1/part", "day=2024-01-03/k=2/part"]);
    let session = session(THREADS, &[]);
    rows(&session, &view(dir.path(), "", ""));
    fs::write(dir.path().join("day=2024-01-03/k=2/part"), "damaged").unwrap();
    for (filter, ids) in [
        ("day < '2024-01-03'", "0 1"),
        ("day(day) = 2 AND id >= 0", "1"),
        ("k IN ('a', 'z') OR k IS NULL", "0"),
        ("day = (SELECT date'2024-01-02')", "1"),
        ("day = '2024-01-02' AND int(k) = 1", "1"),
        ("k = 'none'", ""),
    ] {
        assert_eq!(rows(&session, &format!("SELECT id FROM t WHERE {filter}")).join(" "), ids, "{filter}");
    }
    assert!(error_of(&session, "SELECT id FROM t WHERE k = 'a' OR id = 1").contains("k=2/part"));
}
