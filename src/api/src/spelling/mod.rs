//! Finds what a misspelt name was meant to be.

/// The native engine's settings and Apache Spark's most used, one a line.
const SETTINGS: &str = include_str!("settings.txt");

/// The candidate that `word` is a slip for: one wrong letter, or two in a long word. Letter case costs nothing.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (word, limit) = (word.to_lowercase(), if word.len() < 8 { 1 } else { 2 });
    // Counting letters is far quicker than a distance, and rules out nearly all.
    let letters = count_letters(&word);
    let alike = candidates.into_iter().filter(|candidate| {
        let differences = || count_letters(candidate).into_iter().zip(letters).map(|(a, b)| a.abs_diff(b)).sum();
        candidate.len().abs_diff(word.len()) <= limit && 2 * limit >= differences()
    });
    let distances = alike.map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate));
    distances.min().filter(|&(distance, _)| distance <= limit).map(|(_, candidate)| candidate)
}

/// How often each letter occurs, in either case. Other characters share the letters' counts.
fn count_letters(word: &str) -> [usize; 32] {
    let mut counts = [0; 32];
    word.bytes().for_each(|byte| counts[usize::from(byte % 32)] += 1);
    counts
}

/// The setting that `key` is a slip for. Programs have settings of their own, so one that is like no other is fine.
pub fn intended_setting(key: &str) -> Option<String> {
    if SETTINGS.lines().any(|known| known == key) {
        return None;
    }
    let names = SETTINGS.lines().filter_map(|known| known.strip_prefix("spark."));
    let name = key.split_once('.').filter(|(first, _)| closest(first, ["spark"]).is_some()).map(|(_, name)| name);
    closest(name.unwrap_or(key), names).map(|name| format!("spark.{name}"))
}

/// A warning for each of `keys` that is a slip for a setting.
pub fn misspelt_settings<'a>(keys: impl IntoIterator<Item = &'a str>) -> impl Iterator<Item = String> {
    keys.into_iter().filter_map(|key| Some(format!("{key} is not a setting: did you mean {}?", intended_setting(key)?)))
}
