//! Laws of arrays, maps and lambdas, on executors, over several batches of arbitrary values.

use firesteel_sql::limits::MAX_ELEMENTS;

use crate::support::{PROCESSES, THREADS, error_of, rows, session};

/// Pairs of expressions that are equal for any arrays `a` and `b` and any element `v`.
const LAWS: [(&str, &str); 16] = [
    ("array_sort(a)", "array_sort(a, (l, r) -> coalesce(int(l > r) - int(l < r), int(l IS NULL) - int(r IS NULL)))"),
    ("sort_array(a, false)", "reverse(sort_array(shuffle(a)))"),
    ("array_distinct(a)", "filter(a, (x, i) -> NOT exists(slice(a, 1, i), y -> y <=> x))"),
    ("array_union(a, b)", "array_distinct(flatten(array(a, b)))"),
    ("array_intersect(a, b)", "array_except(a, array_except(a, b))"),
    ("array_contains(a, v)", "IF(v IS NULL, NULL, exists(a, x -> x = v))"),
    ("array_contains(a, v)", "IF(v IS NULL, NULL, NOT forall(a, x -> x <> v))"),
    ("array_remove(a, v)", "IF(v IS NULL, NULL, filter(a, x -> NOT x <=> v))"),
    ("array_max(a)", "aggregate(a, IF(false, v, NULL), (most, x) -> greatest(most, x))"),
    ("array_min(a)", "get(array_sort(array_compact(a)), 0)"),
    ("reverse(a)", "transform(a, (x, i) -> element_at(a, -1 - i))"),
    ("array_append(a, v)", "concat(a, array_repeat(v, 1))"),
    ("arrays_zip(a, b)", "zip_with(a, b, (a, b) -> struct(a, b))"),
    ("map_entries(m)", "map_entries(map_from_entries(map_entries(map_concat(m, map_filter(m, (k, x) -> false)))))"),
    ("map_values(m)", "transform(map_keys(m), k -> m[k])"),
    (
        "map_values(transform_values(m, (k, x) -> array(k, x)))",
        "map_values(map_zip_with(m, m, (k, x, y) -> array(k, y)))",
    ),
];

#[test]
fn collections_of_any_type_keep_their_laws() {
    let session = session(PROCESSES, &[]);
    let pairs = LAWS.map(|(left, right)| format!("count_if(NOT ({left}) <=> ({right}))")).join(", ");
    for element in ["n", "concat('longer than twelve bytes ', n)", "IF(n = 3, double('nan'), n - 9)", "array(n % 3, n)"]
    {
        let value = |seed: &str| {
            let number = format!("nullif(pmod(hash(id, {seed}), 19), 0)");
            format!("transform(array({number}), n -> {element})[0]")
        };
        // Most are short. Some are NULL, and some are long enough to be hashed and to be sorted by merging.
        let array = |seed: i32| {
            let length = format!("pmod(hash(id, {seed}), IF(id % 16 = 0, 90, 6))");
            let elements = format!("transform(array_repeat(0, {length}), (z, i) -> {})", value(&format!("{seed}, i")));
            format!("IF(hash(id, {seed}, 0) % 9 = 0, NULL, {elements})")
        };
        let values = format!("SELECT {} a, {} b, {} v FROM range(0, 300, 1, 2)", array(1), array(2), value("3"));
        let keys = "array_distinct(array_compact(a))";
        // The offset makes the batches slices of others.
        let input = format!("SELECT *, map_from_arrays({keys}, reverse({keys})) m FROM ({values} LIMIT 999 OFFSET 5)");
        let broken = rows(&session, &format!("SELECT count(*), {pairs} FROM ({input})"));
        assert_eq!(broken, [format!("295{}", ",0".repeat(LAWS.len()))], "for {element}");
    }
}

#[test]
fn too_many_elements_are_refused_before_they_are_made() {
    let session = session(THREADS, &[]);
    let count = MAX_ELEMENTS + 1;
    for collection in [
        format!("sequence(1, {count} + int(id))"),
        format!("array_repeat(id, {count})"),
        format!("array_insert(array(id), -{count} - 1, 0)"),
        "array_repeat(sequence(id, 50000), 50000)".to_owned(),
    ] {
        let error = error_of(&session, &format!("SELECT size({collection}) FROM range(1)"));
        assert!(error.contains("COLLECTION_SIZE_LIMIT_EXCEEDED"), "{collection}: {error}");
    }
}
