//! Keys of any range and in any order make the groups that a plain map makes.

use std::collections::BTreeMap;
use std::sync::Arc;

use datafusion::arrow::array::{Int8Array, Int16Array, Int32Array, Int64Array, StringArray};
use datafusion::arrow::util::display::array_value_to_string;

use super::*;

const ROWS: i64 = 30_000;

/// Columns whose ranges grow in different ways from batch to batch.
fn columns(rng: &mut fastrand::Rng) -> Vec<(&'static str, ArrayRef)> {
    fn column<T, A: FromIterator<T>>(value: impl FnMut(i64) -> T) -> Arc<A> {
        Arc::new((0..ROWS).map(value).collect())
    }
    let ends = [i64::MIN, i64::MIN + 1, -1, 0, i64::MAX - 1, i64::MAX];
    let scattered: Vec<_> = (0..9000).map(|_| rng.i64(..)).collect();
    vec![
        ("tiny", column::<_, Int8Array>(|_| (rng.u8(..9) > 0).then(|| rng.i8(..)))),
        ("short", column::<_, Int16Array>(|row| (row > 9000).then(|| rng.i16(-3..3)))),
        ("rising", column::<_, Int32Array>(|row| Some(row as i32 / 3 - 5000))),
        ("falling", column::<_, Int64Array>(|row| Some(i64::MIN + (ROWS - 1 - row) / 2))),
        ("rising_at_first", column::<_, Int64Array>(|row| Some(row % 20_000 * 1000))),
        ("spreading", column::<_, Int64Array>(|row| Some(rng.i64(-3..=3) << (row / 500)))),
        ("ends", column::<_, Int64Array>(|row| (row % 50 > 0).then(|| ends[rng.usize(..=row as usize / 5000)]))),
        ("scattered", column::<_, Int64Array>(|_| rng.choice(&scattered).copied())),
        ("flag", column::<_, StringArray>(|_| rng.choice([None, Some(""), Some("a"), Some("b")]).unwrap())),
        ("name", column::<_, StringArray>(|_| Some(format!("a name of some length {}", rng.u16(..3000))))),
        ("word", column::<_, StringArray>(|_| Some(rng.u32(..40_000).to_string()))),
        ("other_word", column::<_, StringArray>(|row| Some((row / 4 * 3 + row % 3).to_string()))),
    ]
}

#[test]
fn any_keys_make_the_groups_of_a_map() {
    let (mut rng, dir) = (fastrand::Rng::with_seed(5), tempfile::tempdir().unwrap());
    let keys = columns(&mut rng);
    let id: ArrayRef = Arc::new(Int64Array::from_iter_values(0..ROWS));
    write_parquet(&dir.path().join("part"), 15_000, keys.iter().cloned().chain([("id", id)]).collect());
    let text = |column: &ArrayRef, row| {
        if column.is_null(row) { "NULL".to_owned() } else { array_value_to_string(column, row).unwrap() }
    };
    let alone = (0..keys.len()).map(|key| vec![key]);
    let several = (0..16).map(|n| (0..2 + n % 4).map(|_| rng.usize(..keys.len())).collect());
    let sessions = [session(THREADS, &[]), session("local[1]", &[("spark.sql.shuffle.partitions", "1")])];
    for (chosen, session) in alone.chain(several).chain([vec![10, 11]]).zip(sessions.iter().cycle()) {
        let mut groups = BTreeMap::<_, (usize, usize, usize)>::new();
        for row in 0..ROWS as usize {
            let key: Vec<_> = chosen.iter().map(|key| text(&keys[*key].1, row)).collect();
            let (count, sum, odd) = groups.entry(key.join(",")).or_default();
            (*count, *sum, *odd) = (*count + 1, *sum + row, *odd + row % 2);
        }
        let expected = groups.iter().map(|(key, (count, sum, odd))| format!("{key},{count},{sum},{odd}")).collect();
        let names = chosen.iter().map(|key| keys[*key].0).collect::<Vec<_>>().join(", ");
        // The last function would fail on the rows that its filter leaves out.
        let calls = "count(*), sum(id), count(1 / (id % 2)) FILTER (WHERE id % 2 = 1)";
        let sql = format!("SELECT {names}, {calls} FROM {} GROUP BY {names}", table(dir.path()));
        assert!(sorted(rows(session, &sql)) == sorted(expected), "{sql}");
    }
}

/// A partial step gives up on keys that do not repeat, and any step hands its groups over when memory runs out.
#[test]
fn groups_are_whole_after_a_change_of_method() {
    for memory in ["1g", "24m"] {
        let session = session("local[1]", &[("spark.driver.memory", memory), ("spark.sql.shuffle.partitions", "1")]);
        for key in ["id % 200000", "id % 200000 * 7919 % 1000003", "string(id % 200000)"] {
            for t in ["range(0, 600000, 1, 1)", "range(0, 600000, 1, 2)"] {
                let groups = format!("SELECT count(*) n, max(id) - min(id) span, sum(id) s FROM {t} GROUP BY {key}");
                let sql = format!("SELECT n, span, count(*), sum(s) FROM ({groups}) GROUP BY n, span");
                assert_eq!(rows(&session, &sql), ["3,400000,200000,179999700000"], "{sql} in {memory}");
            }
        }
    }
}
