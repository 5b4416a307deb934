//! Files that are not what they should be.

use datafusion::arrow::array::{Float64Array, StringArray};

use super::*;

fn sample(path: &Path) -> Vec<u8> {
    let names = Arc::new(StringArray::from_iter_values((0..40).map(|id| format!("a name of some length {}", id % 7))));
    write_parquet(path, 20, vec![("id", ints(&(0..40).collect::<Vec<_>>())), ("name", names)]);
    fs::read(path).unwrap()
}

#[test]
fn a_file_that_cannot_be_read_is_named_with_the_cause() {
    let (dir, session) = (folder_of(&["m"]), session(THREADS, &[]));
    let whole = sample(&dir.path().join("z"));
    write_parquet(&dir.path().join("z"), 9, vec![("id", Arc::new(Float64Array::from(vec![1.5])))]);
    let query = format!("SELECT id FROM {}", table(dir.path()));
    assert!(error_of(&session, &query).contains("/z. Data type mismatches when reading Parquet column `id`"));
    fs::remove_file(dir.path().join("z")).unwrap();
    for (content, cause) in [
        (&b"id\n1\n"[..], "it is not a Parquet file"),
        (&whole[..whole.len() - 1], "the file is cut short"),
        (b"PAR1", "the file is cut short"),
        (b"PAR1\xff\xff\xff\xffPAR1", "its length is given as"),
        (b"PAR1 no footer \x09\0\0\0PAR1", "Could not read the Parquet footer"),
    ] {
        // The first file is read for the schema, on the driver, and the last in a task.
        for path in ["a.parquet", "z.parquet"].map(|name| dir.path().join(name)) {
            fs::write(&path, content).unwrap();
            let error = error_of(&session, &query);
            assert!(error.contains(&format!("file:{}. ", path.display())) && error.contains(cause), "{error}");
            rows(&session, &view(dir.path(), "", ", ignoreCorruptFiles 'true'"));
            assert_eq!(rows(&session, "SELECT * FROM t"), ["0"]);
            fs::remove_file(path).unwrap();
        }
    }
    fs::write(dir.path().join("m"), "").unwrap();
    let error = error_of(&session, &query);
    assert!(error.starts_with("[UNABLE_TO_INFER_SCHEMA]") && error.ends_with("/m is empty."), "{error}");
}

#[test]
fn any_damage_gives_rows_or_an_error_that_names_the_file() {
    let (dir, session) = (tempfile::tempdir().unwrap(), session("local[1]", &[]));
    let (path, mut rng) = (dir.path().join("damaged"), fastrand::Rng::with_seed(8));
    let (whole, mut failures) = (sample(&path), 0);
    rows(&session, &view(&path, "", ""));
    for _ in 0..300 {
        let mut bytes = whole.clone();
        for _ in 0..rng.u8(1..4) {
            bytes[rng.usize(..whole.len())] = rng.u8(..);
        }
        fs::write(&path, bytes).unwrap();
        if let Err(error) = try_rows(&session, "SELECT * FROM t WHERE id > 3") {
            assert!(error.to_string().contains("/damaged"), "{error}");
            failures += 1;
        }
    }
    assert!(failures > 50, "{failures}");
}

#[test]
fn a_file_that_is_gone_is_an_error_unless_it_may_be_ignored() {
    let session = session(THREADS, &[]);
    for (options, is_ignored) in
        [("", false), (", ignoreCorruptFiles 'true'", false), (", ignoreMissingFiles 'true'", true)]
    {
        let dir = folder_of(&["a", "b"]);
        rows(&session, &view(dir.path(), "", options));
        fs::remove_file(dir.path().join("a")).unwrap();
        match try_rows(&session, "SELECT * FROM t") {
            Ok(ids) => assert!(is_ignored && ids == ["1"], "{options}"),
            Err(error) => assert!(!is_ignored && error.class() == Some("FAILED_READ_FILE.FILE_NOT_EXIST"), "{error}"),
        }
    }
}

#[test]
fn a_file_that_cannot_be_opened_does_not_count_as_corrupt() {
    let (dir, session) = (folder_of(&["a", "b"]), session(THREADS, &[]));
    rows(&session, &view(dir.path(), "", ", ignoreCorruptFiles 'true', ignoreMissingFiles 'true'"));
    fs::remove_file(dir.path().join("b")).unwrap();
    std::os::unix::fs::symlink("b", dir.path().join("b")).unwrap();
    assert!(error_of(&session, "SELECT * FROM t").contains("/b. The store failed: Too many levels"));
}

#[test]
fn columns_that_nest_too_deep_are_refused() {
    let (dir, session) = (tempfile::tempdir().unwrap(), session(THREADS, &[]));
    for depth in [102, 20_000] {
        // A footer in Thrift's compact form: a root, a chain of groups, one leaf, and no rows.
        let mut footer = b"\x15\x02\x19\xfc".to_vec();
        prost::encoding::encode_varint(depth as u64 + 1, &mut footer);
        footer.extend(b"\x48\x01r\x15\x02\0");
        footer.extend(b"\x35\x02\x18\x01g\x15\x02\0".repeat(depth - 1));
        footer.extend(b"\x15\x02\x25\x02\x18\x01x\0\x16\0\x19\x0c\0");
        let length = (footer.len() as u32).to_le_bytes();
        fs::write(dir.path().join("deep"), [b"PAR1", &footer[..], &length, b"PAR1"].concat()).unwrap();
        assert!(error_of(&session, &view(dir.path(), "", "")).contains("nest more than 101 deep"), "{depth}");
    }
}
