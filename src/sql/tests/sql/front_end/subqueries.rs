use fastrand::Rng;

use crate::support::{THREADS, rows, session};

const OUTER: [(&str, &str); 5] = [("1", "1"), ("1", "2"), ("3", "NULL"), ("NULL", "2"), ("9", "9")];

/// A random query of one column, `v`, in which `$a` and `$b` are outer columns.
fn subquery(rng: &mut Rng, depth: usize) -> String {
    let mut pick = |choices: &[&'static str]| choices[rng.usize(..choices.len())];
    let condition =
        pick(&["x = $a", "x <=> $b", "y < $a", "x = $a AND y >= $b", "x + 1 = $b", "$a = 1", "x = $a OR y = $b"]);
    let value = pick(&["x", "y", "y", "y + $b"]);
    let shape = pick(&[
        "SELECT count(*) AS v FROM (@)",
        "SELECT coalesce(sum(v), $a) AS v FROM (@)",
        "SELECT max(v) + 1 AS v FROM (@)",
        "SELECT count(v) AS v FROM (@) HAVING count(*) < 2",
        "SELECT count(*) AS v FROM (@) GROUP BY v",
        "SELECT DISTINCT v FROM (@)",
        "SELECT v FROM (@) ORDER BY v DESC LIMIT 1",
        "SELECT v FROM (@) WHERE v <> $b",
        "SELECT rank() OVER (ORDER BY v) AS v FROM (@)",
        "SELECT y AS v FROM (@) JOIN i ON v = x",
        "SELECT v FROM i LEFT JOIN (@) ON v = y AND x <> $a",
        "SELECT v FROM (@) WHERE v = 1 OR v IN (SELECT y FROM i WHERE x = v)",
        "SELECT v FROM (@) WHERE v NOT IN (SELECT 2)",
        "(@) UNION ALL SELECT 1",
        "SELECT x AS v FROM i EXCEPT ALL (@)",
    ]);
    match depth {
        0 => format!("SELECT {value} AS v FROM i WHERE {condition}"),
        _ => shape.replace('@', &subquery(rng, depth - 1)),
    }
}

/// The definition of a correlated subquery: it is run for each outer row, with that row's values written in.
#[test]
fn a_correlated_subquery_gives_what_it_gives_for_each_row_alone() {
    let session = session(THREADS, &[]);
    let outer = OUTER.iter().enumerate().map(|(id, (a, b))| format!("({id}, {a}, {b})")).collect::<Vec<_>>().join(", ");
    session.sql(&format!("CREATE TEMP VIEW o (id, a, b) AS VALUES {outer}")).unwrap();
    session.sql("CREATE TEMP VIEW i (x, y) AS VALUES (1, 1), (1, 2), (1, 2), (2, NULL), (3, 1), (NULL, 3)").unwrap();
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let test = ["EXISTS (@)", "($b IN (@)) IS TRUE", "($a NOT IN (@)) IS TRUE", "(SELECT sum(v) FROM (@))"]
            [rng.usize(..4)];
        let depth = rng.usize(..3);
        let test = test.replace('@', &subquery(&mut rng, depth));
        let with = |a: &str, b: &str| test.replace("$a", a).replace("$b", b);
        let alone =
            OUTER.map(|(a, b)| rows(&session, &format!("SELECT {}", with(&format!("int({a})"), &format!("int({b})")))));
        let query = format!("SELECT {} FROM o ORDER BY id", with("a", "b"));
        assert_eq!(rows(&session, &query), alone.concat(), "seed {seed}: {query}");
    }
}
