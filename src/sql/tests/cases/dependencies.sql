-- A key of one input does not decide the other keys of a later grouping.
--set spark.sql.ansi.enabled=true
SELECT k, s, count(DISTINCT k) FROM (SELECT k, min(s) AS s FROM VALUES (3, 'b') t(k, s) GROUP BY k) GROUP BY GROUPING SETS ((k, s), (k), (k));
SELECT k, s, grouping(s), count(DISTINCT k) FROM (SELECT k, min(s) AS s FROM VALUES (3, 'b') t(k, s) GROUP BY k) GROUP BY GROUPING SETS ((k, s), (k), (k));
SELECT k, s, count(*) FROM (SELECT k, min(s) AS s FROM VALUES (3, 'b') t(k, s) GROUP BY k) GROUP BY GROUPING SETS ((k, s), (k), (k));
SELECT k, s, count(DISTINCT k) FROM (SELECT k, min(s) AS s FROM VALUES (3, 'b') t(k, s) GROUP BY k) GROUP BY GROUPING SETS ((k, s), (k));
SELECT k, count(*) FROM (SELECT k, min(s) AS s FROM VALUES (3, 'b') t(k, s) GROUP BY k) GROUP BY GROUPING SETS ((k, s), (k));
SELECT k, count(DISTINCT k) FROM (SELECT k, min(s) AS s FROM VALUES (3, 'b') t(k, s) GROUP BY k) GROUP BY GROUPING SETS ((k, s), (k));
SELECT k, count(DISTINCT k) FROM (SELECT k, min(s) AS s FROM VALUES (3, 'b') t(k, s) GROUP BY k) CROSS JOIN VALUES (1), (2) u(x) GROUP BY k, x;
SELECT k, count(*) FROM (SELECT k, min(s) AS s FROM VALUES (3, 'b') t(k, s) GROUP BY k) CROSS JOIN VALUES (1), (2) u(x) GROUP BY k, x;
SELECT k, x, count(*) FROM (SELECT k, min(s) AS s FROM VALUES (3, 'b'), (4, 'c') t(k, s) GROUP BY k) CROSS JOIN VALUES (1), (3), (2) u(x) GROUP BY k, x ORDER BY k, x DESC;
SELECT k, sum(n) FROM (SELECT k, x, count(*) AS n FROM (SELECT k, min(s) AS s FROM VALUES (3, 'b'), (4, 'c') t(k, s) GROUP BY k) CROSS JOIN VALUES (1), (3), (2) u(x) GROUP BY k, x) GROUP BY k, x;
SELECT count(*) FROM (SELECT DISTINCT * FROM (SELECT k, x FROM (SELECT k, min(s) AS s FROM VALUES (3, 'b'), (4, 'c') t(k, s) GROUP BY k) CROSS JOIN VALUES (1), (3), (2) u(x) GROUP BY k, x));
SELECT a FROM VALUES (3), (5) v(a) LEFT JOIN (SELECT k, x FROM (SELECT k, min(s) AS s FROM VALUES (3, 'b'), (4, 'c') t(k, s) GROUP BY k) CROSS JOIN VALUES (1), (3), (2) u(x) GROUP BY k, x) ON a = k;
SELECT k, x, count(*) FROM (SELECT k, explode(array(1, 3, 2)) AS x FROM VALUES (3), (4) t(k) GROUP BY k) GROUP BY k, x ORDER BY k, x DESC;
