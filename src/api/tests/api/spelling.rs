use std::path::Path;

use firesteel_api::spelling::intended_setting;

const SETTINGS: &str = include_str!("../../src/spelling/settings.txt");

#[test]
fn a_slip_gives_its_setting_and_a_programs_own_key_gives_none() {
    for (key, intended) in [
        ("spark.executor.memroy", Some("spark.executor.memory")),
        ("spark.executors.instance", Some("spark.executor.instances")),
        ("spark.executor.memory.overhead", Some("spark.executor.memoryOverhead")),
        ("spark.sql.session.timezone", Some("spark.sql.session.timeZone")),
        ("sprak.driver.cores", Some("spark.driver.cores")),
        ("sql.shuffle.partitions", Some("spark.sql.shuffle.partitions")),
        ("spark.jobs", None),
        ("spark.app.owner", None),
        ("spark.myjob.input", None),
        ("spark.sql.catalog.lake", None),
        ("", None),
    ] {
        assert_eq!(intended_setting(key).as_deref(), intended, "{key}");
    }
}

#[test]
fn no_setting_is_a_slip_and_any_one_slip_in_it_is_found() {
    let mut random = fastrand::Rng::with_seed(9);
    for key in SETTINGS.lines() {
        assert_eq!(intended_setting(key), None);
        let (mut letters, at) = (Vec::from(key), random.usize("spark.".len()..key.len() - 1));
        match random.u8(..4) {
            0 => letters.swap(at, at + 1),
            1 => letters.insert(at, b'q'),
            2 => letters[at] = b'q',
            _ => drop(letters.remove(at)),
        }
        let slip = String::from_utf8(letters).unwrap();
        assert!(slip == key || intended_setting(&slip).is_some(), "{slip}");
    }
}

fn declared_keys(path: &Path) -> Vec<String> {
    if path.is_dir() {
        return path.read_dir().unwrap().flat_map(|entry| declared_keys(&entry.unwrap().path())).collect();
    }
    let text = std::fs::read_to_string(path).ok().filter(|_| path.extension().is_some_and(|it| it == "rs"));
    let key = |entry: &str| Some(entry.split('"').nth(1).filter(|key| key.starts_with("spark."))?.to_owned());
    let entries = text.iter().flat_map(|text| text.split("static ").skip(1));
    entries
        .filter(|entry| entry.lines().next().is_some_and(|line| line.contains(": ConfigEntry<")))
        .filter_map(key)
        .collect()
}

#[test]
fn every_declared_setting_is_listed() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().read_dir().unwrap();
    let mut keys: Vec<_> = crates.flat_map(|folder| declared_keys(&folder.unwrap().path().join("src"))).collect();
    assert!(keys.len() > 100);
    keys.retain(|key| !SETTINGS.lines().any(|listed| listed == key));
    assert!(keys.is_empty(), "add these to src/api/src/spelling/settings.txt: {keys:?}");
}
