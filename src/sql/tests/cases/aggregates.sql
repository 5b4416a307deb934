CREATE TEMP VIEW n AS SELECT * FROM VALUES ('a', 7Y, 7, 7L, 7.5F, 7.5D, 7.25, '7', true), ('a', -2Y, -4, -5L, -0.5F, -1.5D, -0.10, '-2', false), ('a', -2Y, -4, -5L, -0.5F, -1.5D, -0.10, '-2', false), ('b', 1Y, 3, 2L, 1F, 2D, 0.01, '10', true), ('c', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL) AS t(g, b, i, l, f, d, m, t, p);
SELECT g, sum(b), sum(i), sum(l), sum(f), sum(d), sum(m), sum(t), sum(NULL), count(*), count(i), count(NULL), count(i, t), count_if(p) FROM n GROUP BY g;
SELECT g, avg(b), avg(i), avg(l), avg(f), mean(d), avg(m), avg(t), avg(NULL), avg(CAST(m AS DECIMAL(15,2))), avg(CAST(m AS DECIMAL(38,36))) FROM n GROUP BY g;
SELECT g, min(b), max(i), min(f), max(d), min(m), max(t), min(p), max(NULL), min(CAST(t AS BINARY)), max(array(i, l)), min(named_struct('a', i, 'b', t)) FROM n GROUP BY g;
SELECT sum(i), sum(m), avg(m), avg(l), min(t), max(f), count(*), bit_and(i), bool_or(p), median(i) FROM n;
SELECT sum(i), sum(m), sum(d), avg(m), avg(l), min(t), max(f), count(*), count(DISTINCT i), sum(DISTINCT i), bit_or(i), bool_and(p), stddev(d), median(i), collect_list(i), collect_set(t), first(i), max_by(i, l), count_if(p) FROM n WHERE g = 'z';
SELECT g, sum(DISTINCT i), avg(DISTINCT m), count(DISTINCT t), count(DISTINCT i, t), sum(DISTINCT d), min(DISTINCT l), avg(DISTINCT l) FROM n GROUP BY g;
SELECT sum(DISTINCT m), avg(DISTINCT m) FROM n;
SELECT g, sum(i) FILTER (WHERE p) a, avg(m) FILTER (WHERE NOT p) b, count(*) FILTER (WHERE i < 0) c, max(d) FILTER (WHERE i < 0) d, collect_list(i) FILTER (WHERE p) e FROM n GROUP BY g;
SELECT g, bool_and(p), every(p), bool_or(p), any(p), some(p), bit_and(i), bit_or(b), bit_xor(l) FROM n GROUP BY g;
SELECT g, round(stddev(i), 10), round(stddev_samp(d), 10), round(std(m), 10), round(stddev_pop(i), 10), round(variance(i), 10), round(var_samp(t), 10), round(var_pop(f), 10), median(i), median(m) FROM n GROUP BY g;
SELECT g, min_by(t, i), max_by(t, d), max_by(i, t), size(collect_list(i)), size(collect_set(i)), size(array_agg(t)), size(collect_list(DISTINCT d)) FROM n GROUP BY g;
SELECT g, first(i), last(i), first_value(t), last_value(t), any_value(m), first(i, true), collect_list(m), collect_set(array(i)) FROM n WHERE g <> 'a' GROUP BY g;
SELECT first(x, true), last(x, true), any_value(x, true), first(x) IGNORE NULLS FROM VALUES (NULL), (1), (NULL) AS t(x);
SELECT g, min(x), max(x), sum(x), avg(x), median(x), max_by(s, x), min_by(s, x) FROM (SELECT g, s, CAST(s AS DOUBLE) x FROM VALUES ('a', '1'), ('a', 'NaN'), ('a', '3'), ('b', 'inf'), ('b', '-inf'), ('c', 'NaN'), ('d', '-inf'), ('e', '-0') AS t(g, s)) GROUP BY g;
SELECT sum(y), avg(y), min(y), sum(i), avg(i), max(i), max(d), min(ts) FROM VALUES (INTERVAL 1 YEAR, INTERVAL 1 HOUR, DATE '2024-01-01', TIMESTAMP '2024-01-01'), (INTERVAL 2 YEARS, INTERVAL 2 HOURS, DATE '2024-01-02', TIMESTAMP '2024-01-02') AS t(y, i, d, ts);
SELECT id % 3 AS k, sum(id), avg(id), sum(CAST(id AS DECIMAL(12,2)) / 7), avg(CAST(id AS DECIMAL(15,2))), count(DISTINCT id % 10), sum(DISTINCT id % 10), max(id / 2), bit_xor(id), median(id), round(var_pop(id), 6) FROM range(0, 5000, 1, 4) GROUP BY 1;

-- Overflow
SELECT sum(x) FROM VALUES (9223372036854775807L), (1L) AS t(x);
SELECT g, sum(x) FROM VALUES (1, 9223372036854775807L), (1, 1L), (2, 1L) AS t(g, x) GROUP BY g;
SELECT sum(x), avg(x) FROM VALUES (2147483647), (2147483647) AS t(x);
SELECT try_sum(x), try_avg(x), avg(x) FROM VALUES (9223372036854775807L), (1L) AS t(x);
SELECT sum(x) FROM VALUES (99999999999999999999999999999999999999), (1), (99999999999999999999999999999999999999), (1) AS t(x);
SELECT g, sum(x) FROM VALUES (1, 99999999999999999999999999999999999999), (1, 99999999999999999999999999999999999999), (1, 99999999999999999999999999999999999999), (2, 1) AS t(g, x) GROUP BY g;
SELECT try_sum(x), try_avg(x) FROM VALUES (99999999999999999999999999999999999999), (1) AS t(x);
SELECT avg(x) FROM VALUES (99999999999999999999999999999999999999), (1), (99999999999999999999999999999999999999), (1) AS t(x);
SELECT avg(x) FROM VALUES (9999999999999999999999999999999999999), (1) AS t(x);
SELECT sum(x) FROM VALUES (INTERVAL 2147483647 MONTHS), (INTERVAL 1 MONTH) AS t(x);
SELECT sum(true);
SELECT avg(DATE '2024-01-01');
SELECT max(CAST('1 day' AS INTERVAL));
SELECT bool_and(1);
SELECT sum(1, 2);

-- Windows
CREATE TEMP VIEW w AS SELECT * FROM VALUES (1, 'a', 10, 1.50, 1D), (2, 'a', 10, NULL, double('nan')), (3, 'a', NULL, 2.25, 3D), (4, 'a', 30, 0.10, 4D), (5, 'b', 5, NULL, NULL), (6, 'b', 7, 9.99, 6D) AS t(id, g, x, m, d);
SELECT id, row_number() OVER (ORDER BY x, id) a, rank() OVER o b, dense_rank() OVER o c, percent_rank() OVER o d, cume_dist() OVER o e, ntile(3) OVER (ORDER BY id) f, ntile(4) OVER (ORDER BY id) h FROM w WINDOW o AS (PARTITION BY g ORDER BY x);
SELECT id, lag(x) OVER o a, lead(x) OVER o b, lag(x, 2, -1) OVER o c, lead(m, 1, 0) OVER o d, lag(x, -1) OVER o e, lag(x, 0) OVER o f, lag(x) IGNORE NULLS OVER o h, lead(m) IGNORE NULLS OVER o i, lag(g, 1, 'none') OVER o j FROM w WINDOW o AS (PARTITION BY g ORDER BY id);
SELECT id, first(m) OVER o a, last(m) OVER o b, last(m, true) OVER o c, nth_value(x, 2) OVER o d, nth_value(m, 2) IGNORE NULLS OVER o e, first_value(m) IGNORE NULLS OVER (ORDER BY id ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) f FROM w WINDOW o AS (PARTITION BY g ORDER BY id);
SELECT id, sum(x) OVER o a, avg(m) OVER o b, min(d) OVER o c, max(x) OVER o d, count(x) OVER o e, collect_list(x) OVER o f, sum(d) OVER o h, bool_or(x > 9) OVER o i, bit_or(x) OVER o j, max(g) OVER o k FROM w WINDOW o AS (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW);
SELECT id, sum(x) OVER o a, avg(m) OVER o b, max(d) OVER o c, collect_list(x) OVER o d, count(*) OVER o e, min(x) OVER o f FROM w WINDOW o AS (ORDER BY id ROWS BETWEEN 2 FOLLOWING AND 3 FOLLOWING);
SELECT id, sum(m) OVER (ORDER BY x) a, avg(x) OVER (PARTITION BY g) b, collect_list(x) OVER (ORDER BY id) c, sum(sum(x)) OVER () d, round(stddev(x) OVER (ORDER BY id), 10) e FROM w GROUP BY id, g, x, m;
SELECT rank() OVER (ORDER BY id), lag(x) OVER (ORDER BY id), row_number() OVER (ORDER BY id), ntile(2) OVER (ORDER BY id), dense_rank() OVER (ORDER BY id), percent_rank() OVER (ORDER BY id), cume_dist() OVER (ORDER BY id), nth_value(x, 1) OVER (ORDER BY id) FROM w;
SELECT rank() FROM w;
SELECT rank() OVER () FROM w;
SELECT abs(x) OVER () FROM w;
SELECT count(DISTINCT x) OVER () FROM w;
SELECT ntile(0) OVER (ORDER BY id) FROM w;
SELECT lag(x, id) OVER (ORDER BY id) FROM w;
SELECT lag(x, 1, id) OVER (ORDER BY id) FROM w;
-- A decimal total that overflows, in a group and over a window.
SELECT sum(x) FROM VALUES (1, 99999999999999999999999999999999999999), (1, 7) AS t(k, x) GROUP BY k;
SELECT avg(x) FROM VALUES (1, 99999999999999999999999999999999999999), (1, 7) AS t(k, x) GROUP BY k;
SELECT avg(x) FROM VALUES (1, 99999999999999999999999999999999999999) AS t(k, x) GROUP BY k;
SELECT sum(DISTINCT x) FROM VALUES (1, 99999999999999999999999999999999999999), (1, 7) AS t(k, x) GROUP BY k;
SELECT sum(x) OVER () FROM VALUES (99999999999999999999999999999999999999), (99999999999999999999999999999999999999) AS t(x);
SELECT avg(x) OVER () FROM VALUES (-99999999999999999999999999999999999999), (-99999999999999999999999999999999999999) AS t(x);
SELECT k, sum(x) OVER (ORDER BY k) FROM VALUES (1, 99999999999999999999999999999999999999), (2, 7), (3, -8) AS t(k, x);
SELECT sum(x) OVER (), try_sum(x) OVER () FROM VALUES (99999999999999999999999999999999999999), (99999999999999999999999999999999999999), (-99999999999999999999999999999999999999) AS t(x);
SELECT DISTINCT avg(x) OVER () FROM (SELECT CAST(9000000000000000.5 + id AS DECIMAL(38,18)) AS x FROM range(20000));
-- A TIMESTAMP adds up as its seconds.
SELECT sum(t), avg(t), mean(DISTINCT t), try_sum(t), try_avg(t) FROM VALUES (TIMESTAMP '2020-12-31 23:59:59.5'), (TIMESTAMP '1969-01-01'), (NULL) AS v(t);
SELECT avg(t) OVER (ORDER BY t) FROM VALUES (TIMESTAMP '2020-12-31 23:59:59.5'), (TIMESTAMP '1969-01-01') AS v(t);
SELECT avg(TIMESTAMP_NTZ '2020-12-31 23:59:59');
SELECT sum(DATE '2020-12-31');
