use firesteel_conf::{SparkConf, properties};

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let clean = properties::parse("a=1\nb=zwölf\n", "clean").unwrap();
    for text in ["\u{feff}a=1\r\nb=zwölf\r\n", "# note\n\n  a   1  \nb : zwölf", "a=1\nb=zw\\\n   \\u00f6lf\t\n"] {
        assert_eq!(properties::parse(text, "saved").unwrap(), clean, "{text:?}");
    }
}

#[test]
fn a_comment_may_hold_any_text() {
    for comment in [r"# see C:\users\me", r"  ! \u12", "\u{feff}#\\u", r"# ends in \"] {
        let conf = properties::parse(&format!("{comment}\na=1\n"), "commented").unwrap();
        assert_eq!(conf, SparkConf::new().with("a", 1), "{comment}");
    }
}

#[test]
fn errors_name_the_file() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("job.properties");
    assert!(properties::read(&path).unwrap_err().to_string().contains("job.properties"));
    for content in [b"a=\\u12".as_slice(), b"a=\xff"] {
        std::fs::write(&path, content).unwrap();
        assert!(properties::read(&path).unwrap_err().to_string().contains("job.properties"));
    }
}

#[test]
fn any_text_survives_writing_and_reading() {
    let alphabet: Vec<char> = "ab u=:#!\\\n\r\t\x0c\x01\"'é漢🔥\u{feff}\u{2028}\u{85}".chars().collect();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut text = || (0..rng.usize(1..12)).map(|_| alphabet[rng.usize(..alphabet.len())]).collect::<String>();
    for _ in 0..500 {
        // The ends of a value are trimmed, so they are fenced here.
        let conf = SparkConf::from_iter([(text(), format!("<{}>", text())), (text(), String::new())]);
        let written = properties::write(&conf);
        assert_eq!(properties::parse(&written, "written").unwrap(), conf, "{written:?}");
    }
}
