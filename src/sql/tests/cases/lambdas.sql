CREATE TEMP VIEW t AS SELECT * FROM VALUES (array(3, NULL, 1), array('p', 'q'), map('a', 1, 'b', NULL), 2), (array(), array('r'), map(), 0), (NULL, array(), NULL, 0), (array(4, 5, 6, 7), NULL, map('c', 3), NULL), (array(8), array('s', NULL), map('b', 9), -1) AS t(a, b, m, x);
SELECT transform(a, v -> v + x), transform(a, (v, i) -> i * v), transform(a, x -> x), transform(a, X -> x + t.x), transform(a, 7), transform(a, v -> NULL), transform(array(1, 2), v -> v * x), transform(b, v -> struct(v, x)) FROM t;
SELECT filter(a, v -> v > x), filter(a, (v, i) -> i % 2 = 0), exists(a, v -> v > 3), exists(a, v -> v = 1), forall(a, v -> v > 0), forall(a, v -> v > 2), filter(b, v -> v LIKE 'p%' OR v IN ('r', 's')) FROM t;
SELECT aggregate(a, 0, (s, v) -> s + coalesce(v, x)), reduce(a, x, (s, v) -> s + v, s -> s / 2 + x), aggregate(b, '', (s, v) -> concat(v, s)), aggregate(a, array(0), (s, v) -> array_prepend(s, v)), aggregate(a, named_struct('n', 0), (s, v) -> struct(s.n + 1)) FROM t;
SELECT zip_with(a, b, (v, w) -> concat(v, w, x)), zip_with(a, array(1), (v, w) -> coalesce(w, v)), array_sort(a), array_sort(a, (l, r) -> (coalesce(l, 0) - coalesce(r, 0)) * coalesce(x, -1)) FROM t;
SELECT map_filter(m, (k, v) -> v > x OR k = 'a'), transform_keys(m, (k, v) -> concat(k, k)), transform_values(m, (k, v) -> array(v, x)), map_zip_with(m, map('b', 'B', 'z', 'Z'), (k, v, w) -> struct(k, v, w, x)), map_zip_with(map(1, 1), map(1L, 2, 3L, 4), (k, v, w) -> v + w) FROM t;
SELECT filter(a, v -> NULL), exists(a, v -> NULL), map_filter(m, (k, v) -> NULL), aggregate(a, 0, (s, v) -> NULL) FROM t;

-- Scope
SELECT transform(a, v -> transform(b, w -> concat(v, w, x))), transform(a, v -> transform(array(v, 1), v -> v + 1)), transform(a, v -> filter(a, w -> w < v)), transform(transform(a, v -> v + 1), v -> v * 2), filter(a, v -> exists(array(1, 8), w -> w = v)) FROM t;
SELECT transform(a, (v, i) -> a[size(a) - 1 - i]), transform(b, v -> m[v]), transform(a, v -> CASE WHEN v > 3 THEN element_at(a, 1) ELSE array_position(a, v) END), transform(a, (v, i) -> slice(a, i + 1, 2)), filter(a, v -> array_contains(a, v + 1)) FROM t;
SELECT transform(array(named_struct('f', 1, 'g', map('k', 2))), s -> s.f + s.g.k + s['f']), x + 1 AS y, transform(a, v -> v + y) z, transform(z, v -> size(z) + v) w FROM t;
SELECT x + 1, transform(array(1, 2), v -> v + (x + 1) + count(*)), aggregate(collect_list(size(a)), 0, (s, v) -> s + v), sum(size(filter(a, v -> v > 3))) FROM t GROUP BY x + 1;
SELECT filter(a, v -> v > 3), count(*) FROM t GROUP BY filter(a, v -> v > 3);
SELECT transform(a, v -> v + count(*) OVER ()), sum(size(filter(a, v -> v > 3))) OVER (PARTITION BY exists(a, v -> v > 6)) FROM t;
SELECT l.x, r.x FROM t l JOIN t r ON exists(l.a, v -> v = r.x + 1) WHERE forall(r.a, v -> v IS NULL OR v < 5);
SELECT x FROM t l WHERE EXISTS (SELECT 1 FROM t r WHERE exists(r.a, v -> v = l.x + 1));
SELECT x FROM t ORDER BY aggregate(a, 0, (s, v) -> s + 1), x;
SELECT explode(transform(a, v -> v + 1)) FROM t;
SELECT transform(a, v -> current_date() > DATE '2020-01-01' + v), size(array_distinct(transform(sequence(1, 50), v -> rand()))) FROM t;
SELECT sum(aggregate(transform(a, (v, i) -> v * a[i] + size(concat(a, array(v)))), 0L, (s, v) -> s + v)) FROM (SELECT sequence(id, 1500 * id) a FROM range(0, 4, 1, 2));

-- A body is not run where Spark does not run it
SELECT transform(a, v -> 6 / x), transform(a, v -> v + 6 / x), exists(a, v -> 6 / x > 1) FROM t;
SELECT transform(slice(a, 2, 9), v -> 1 / (v - 4)), transform(IF(x < 0, NULL, a), v -> 1 / (v - 8)), transform(flatten(array(a, IF(x < 0, NULL, a))), v -> 1 / (v - 8)) FROM t;
SELECT exists(a, v -> 12 / (v - 6) < -10), forall(a, v -> 1 / (v - 7) < -0.4), filter(a, v -> v <> 5 AND 1 / (v - 5) > 0), filter(a, v -> v = 5 OR 1 / (v - 5) > 0), transform(a, v -> IF(v = 5, 0, 1 / (v - 5))) FROM t;
SELECT exists(a, v -> 1 / (v - 5) > 0) FROM t;

-- Comparators
SELECT array_sort(a, (l, r) -> l % 3 - r % 3), array_sort(a, (l, r) -> IF(l % 3 < r % 3, 1, -1)), array_sort(a, (l, r) -> IF(l % 3 <= r % 3, 1, -1)), array_sort(a, (l, r) -> -1), array_sort(a, (l, r) -> r - l) FROM (SELECT transform(sequence(1, int(id)), v -> v * v * 7 % 41) a FROM range(1, 32, 5));
SELECT array_sort(a, (l, r) -> l % 5 - r % 5) FROM (SELECT transform(sequence(1, int(id)), v -> v * v * 7 % 211) a FROM range(31, 140, 31));
SELECT array_sort(a, (l, r) -> l - r) FROM t;
SELECT array_sort(a, (l, r) -> 1L) FROM t;
SELECT array_sort(array(map(1, 2)));
SELECT array_sort(array(map(1, 2), map()), (l, r) -> size(l) - size(r)), array_sort(array(NULL, NULL), (l, r) -> int(NULL));

-- Errors
SELECT transform(a, (v, i, j) -> v) FROM t;
SELECT exists(a, (v, i) -> true) FROM t;
SELECT transform(a, (v, V) -> v) FROM t;
SELECT transform(a, v -> w) FROM t;
SELECT transform(x, v -> v) FROM t;
SELECT transform(NULL, v -> v);
SELECT transform(a) FROM t;
SELECT transform(v -> v, a) FROM t;
SELECT abs(v -> v);
SELECT filter(a, v -> v) FROM t;
SELECT aggregate(a, 0, (s, v) -> s + v * 1.5) FROM t;
SELECT aggregate(a, NULL, (s, v) -> v) FROM t;
SELECT transform(a, v -> (SELECT 1)) FROM t;
SELECT transform(array(1), v -> sum(v));
SELECT transform(array(1), v -> x) FROM t GROUP BY a;
SELECT transform_keys(m, (k, v) -> v) FROM t;
SELECT transform_keys(m, (k, v) -> 1) FROM t;
SELECT transform_keys(m, (k, v) -> m) FROM t;
SELECT map_zip_with(m, map(1, 2), (k, v, w) -> v) FROM t;
SELECT map_zip_with(m, map(array(1), 2), (k, v, w) -> v) FROM t;
