//! Reading and writing text files.

use std::fs;
use std::io::Write;
use std::path::Path;

use itertools::Itertools;

use crate::{assert_fails, assert_rows, for_each_seed, local, sorted};

fn names(folder: &Path) -> Vec<String> {
    sorted(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()))
}

#[test]
fn each_line_is_read_once_wherever_the_file_is_cut() {
    for_each_seed(25, |sc, random| {
        let pieces: [&[u8]; 8] = [b"\n", b"\r\n", b"\r", b"a", b" ", "é".as_bytes(), b"\xff", b"\xef\xbb\xbf"];
        let mut bytes = (0..random.usize(..20)).map(|_| pieces[random.usize(..8)]).collect_vec().concat();
        if random.u8(..5) == 0 {
            // It ends around the end of the reader's buffer.
            bytes.splice(..0, vec![b'x'; 65_536 - random.usize(..5)]);
        }
        let file = tempfile::Builder::new().prefix("lines").tempfile().unwrap();
        fs::write(&file, &bytes).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        let text = text.strip_prefix('\u{feff}').unwrap_or(&text).replace("\r\n", "\n").replace('\r', "\n");
        for partitions in [1, random.usize(2..8), 40] {
            let lines = sc.text_file_in_partitions(&file, partitions).unwrap();
            assert!(lines.num_partitions() >= partitions.min(bytes.len()));
            assert_rows(&lines, text.lines().map(String::from));
        }
    });
}

#[test]
fn folders_patterns_urls_and_compressed_files_are_read() {
    let (sc, root) = (local(), tempfile::tempdir().unwrap());
    let folder = root.path().join("in [1]");
    fs::create_dir(&folder).unwrap();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(b"b\n").unwrap();
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), Default::default());
    bzip2.write_all(b"d\n").unwrap();
    for (name, bytes) in [
        ("1.txt", b"a".to_vec()),
        ("2.gz", gzip.finish().unwrap().repeat(2)),
        ("3.zst", zstd::encode_all(&b"c\n"[..], 1).unwrap()),
        ("4.bz2", bzip2.finish().unwrap()),
        ("5.txt", Vec::new()),
        ("_SUCCESS", b"no".to_vec()),
        (".1.txt", b"no".to_vec()),
    ] {
        fs::write(folder.join(name), bytes).unwrap();
    }
    let read = |path: String| sc.text_file(path).unwrap().collect().unwrap().concat();
    let (root, folder) = (root.path().display(), folder.display());
    for path in [format!("{folder}"), format!("file:{folder}"), format!("file://{folder}/"), format!("{root}/*")] {
        assert_eq!(read(path), "abbcd");
    }
    assert_eq!(read(format!("{root}/*/*.txt")), "a");
}

#[test]
fn what_cannot_be_read_is_refused_by_name() {
    let (sc, folder) = (local(), tempfile::tempdir().unwrap());
    let path = |name: &str| folder.path().join(name);
    assert_fails(sc.text_file("s3a://key:secret@bucket/a"), "RDDs do not support s3a:// URLs");
    assert_fails(sc.range(0..1, 1).save_as_text_file("hdfs://host/a"), "RDDs do not support hdfs:// URLs");
    assert_fails(sc.text_file("file://host/a"), "cannot name a host");
    assert_fails(sc.text_file(path("missing")), "missing: No such file");
    assert_fails(sc.text_file(path("*.log")), "*.log: no file matches it");
    assert_eq!(sc.text_file(folder.path()).unwrap().count().unwrap(), 0);
    fs::create_dir(path("inner")).unwrap();
    assert_fails(sc.text_file(folder.path()), "inner: it is not a regular file");
    for name in ["a.snappy", "a.gz", "a.txt"] {
        fs::write(path(name), "some plain text").unwrap();
    }
    assert_fails(sc.text_file(path("a.snappy")), "RDDs do not support snappy files");
    assert_fails(sc.text_file(path("a.gz")).unwrap().count(), "a.gz: invalid gzip header");
    let listed = sc.text_file(path("a.txt")).unwrap();
    fs::write(path("a.txt"), "less").unwrap();
    assert_fails(listed.count(), "a.txt: it has become shorter");
}

#[test]
fn a_folder_is_written_whole_or_not_at_all() {
    let (sc, root) = (local(), tempfile::tempdir().unwrap());
    let folder = root.path().join("new/out");
    let broken = sc.range(0..4, 4).map(|n| if n == 3 { panic!("no third") } else { n });
    assert_fails(broken.save_as_text_file(&folder), "no third");
    assert_eq!(names(&root.path().join("new")), [""; 0]);

    sc.range(0..2, 3).save_as_text_file(&folder).unwrap();
    assert_fails(sc.range(5..9, 1).save_as_text_file(&folder), "out: File exists");
    assert_eq!(names(&folder), ["_SUCCESS", "part-00000", "part-00001", "part-00002"]);
    assert_eq!(names(&folder).iter().map(|name| fs::read_to_string(folder.join(name)).unwrap()).join("|"), "||0\n|1\n");
}
