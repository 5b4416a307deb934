use std::collections::HashMap;

use firesteel_api::names;

const ID: &str = "0a1b2c3d-0000-8000-8000-000000000000";

fn is_dns_label(name: &str) -> bool {
    let is_legal = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    (1..=63).contains(&name.len()) && name.bytes().all(is_legal) && name.trim_matches('-') == name
}

/// Names from a small alphabet with a long common start, so that cutting alone would make them collide.
fn similar_name(rng: &mut fastrand::Rng, alphabet: &[u8], longest: usize) -> String {
    let tail: String = (0..rng.usize(0..12)).map(|_| char::from(*rng.choice(alphabet).unwrap())).collect();
    format!("{}{tail}z", "a".repeat(rng.usize(1..=longest - 12)))
}

#[test]
fn short_names_are_kept_whole() {
    assert_eq!(names::driver_pod("hello"), "hello-driver");
    assert_eq!(names::executor_pod(&names::executor_prefix("hello", ID), 2), "hello-0a1b2c3d-exec-2");
    assert_eq!(names::volume("settings", "vol"), "settings-vol");
    assert_eq!(names::application_id(ID), "spark-0a1b2c3d000080008000000000000000");
}

#[test]
fn the_driver_pod_name_is_never_shortened() {
    assert_eq!(names::driver_pod(&"a".repeat(63)).len(), 70);
}

#[test]
fn derived_names_are_legal_and_distinct() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut sources = HashMap::new();
    for _ in 0..5000 {
        let (app, config_map) = (similar_name(&mut rng, b"ab-", 63), similar_name(&mut rng, b"a-.", 90));
        let executor = names::executor_pod(&names::executor_prefix(&app, ID), u32::MAX);
        for (derived, source) in [(executor, app), (names::volume(&config_map, "vol"), config_map)] {
            assert!(is_dns_label(&derived), "{derived}");
            assert_eq!(*sources.entry(derived).or_insert_with(|| source.clone()), source);
        }
    }
}
