//! Counts the words of text files.

use std::path::Path;

use compact_str::CompactString;
use firesteel::SparkContext;

pub fn run(sc: &SparkContext, input: &Path) -> firesteel::Result<()> {
    let counts = sc
        .text_file(input)?
        // Any type that serde knows can be a row. This one holds a short word with no allocation.
        .flat_map(|line| line.split_ascii_whitespace().map(CompactString::new).collect::<Vec<_>>())
        .map(|word| (word, 1_u64))
        .reduce_by_key(|a, b| a + b);
    for (word, count) in counts.top_by(10, |a, b| a.1.cmp(&b.1).then_with(|| b.0.cmp(&a.0)))? {
        println!("{word} {count}");
    }
    Ok(())
}
