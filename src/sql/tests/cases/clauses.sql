-- Clauses that arrange and sample rows, hints, pipes, and what is replaced in a statement's text.
CREATE TEMP VIEW t AS SELECT * FROM VALUES (1, 'c', struct(1 AS x, struct(2 AS p, 3 AS q) AS y)), (2, 'a', NULL), (1, 'b', NULL), (NULL, 'd', NULL) AS t(k, v, s);

SELECT v FROM t DISTRIBUTE BY k SORT BY k DESC, 1;
SELECT k, count(*) AS n FROM t GROUP BY k CLUSTER BY n;
SELECT k FROM t UNION ALL SELECT 7 DISTRIBUTE BY 5 SORT BY k;
SELECT max(n) FROM (SELECT count(DISTINCT p) AS n FROM (SELECT k, spark_partition_id() AS p FROM (SELECT id % 7 AS k FROM range(0, 100, 1, 3) DISTRIBUTE BY k)) GROUP BY k);
SELECT collect_list(id) FROM (SELECT * FROM range(0, 5, 1, 1) SORT BY id DESC);
SELECT k FROM t ORDER BY k SORT BY k;
SELECT k FROM t DISTRIBUTE BY nothing;
SELECT k FROM t SORT BY 3;
SELECT id FROM range(5) ORDER BY id LIMIT ALL OFFSET 3;
SELECT id, sum(id) OVER w AS total FROM range(3) ORDER BY id WINDOW w AS (ORDER BY id);
SELECT sum(id) OVER (w) AS a, max(id) OVER u AS b, min(id) OVER (CLUSTER BY id) AS c FROM range(3) WINDOW u AS w, w AS (DISTRIBUTE BY id % 2 SORT BY id);

SELECT sum(id), count(*) FROM (SELECT * FROM range(0, 1000, 1, 2)) TABLESAMPLE (12.5 PERCENT) REPEATABLE (7) x;
SELECT sum(id) FROM (SELECT * FROM range(0, 1000, 1, 3)) TABLESAMPLE (BUCKET 1 OUT OF 4) REPEATABLE (1);
SELECT count(*) FROM t TABLESAMPLE (1 + 1 ROWS) a, t TABLESAMPLE (100 PERCENT) b;
SELECT * FROM t TABLESAMPLE (101 PERCENT);
SELECT * FROM t TABLESAMPLE (BUCKET 1 OUT OF 4 ON k);
SELECT * FROM t TABLESAMPLE ();

SELECT /*+ BROADCAST(b), MERGE(a) nonsense(1, x) */ /*+ SHUFFLE_HASH(c) */ a.v, b.v FROM t a JOIN t b USING (k) WHERE a.v < b.v;
SELECT DISTINCT spark_partition_id() FROM (SELECT /*+ REPARTITION(3) */ * FROM range(100));
SELECT DISTINCT spark_partition_id() FROM (SELECT /*+ COALESCE(2) */ * FROM range(0, 100, 1, 5));
SELECT /*+ REPARTITION_BY_RANGE(2, v), REBALANCE(v), REPARTITION(2, v) */ v FROM t;
SELECT /*+ REPARTITION(2) */ v FROM t ORDER BY k, v;
SELECT /*+ COALESCE(v) */ v FROM t;

SELECT 1 UNION ALL SELECT 1 INTERSECT ALL SELECT 1 MINUS ALL SELECT 1;
VALUES 1, 2 UNION DISTINCT (VALUES 3) EXCEPT FROM range(2);
SELECT * EXCEPT (t.v, s.y.p, s.x) FROM t;
SELECT s.* EXCEPT (y.q), struct(* EXCEPT (s)) AS r FROM t;
SELECT * EXCEPT (s, s.x) FROM t;
SELECT * EXCEPT (k.x) FROM t;
--refused
SELECT * EXCEPT (SELECT *);
SELECT (1 AS a, k).a, struct(k AS z, v) FROM t;
SELECT * FROM VALUES (named_struct('a', 1)), (named_struct('a', 2)) AS x, VALUES struct(1, 2) AS y, VALUES ((3, 4)) AS z;
SELECT named_struct('_1', 1)._1, array(struct(2 AS _a))[0]._a,
  (struct(3 AS _b))._b AS b, CAST(NULL AS ARRAY<STRUCT<>>) AS c, '._';
SELECT k, FROM t;
SELECT * FROM my-table;
SELECT 1 !> 2, 1 !< 2, ~~1, !!true, '[1]'::string::string, array(1)::array<bigint>[0], NULL::interval day to second AS i;

FROM t |> WHERE k > 0 |> EXTEND k * 2 AS d, d + 1 AS e |> SET k = k + 1, k = k * 10 |> DROP s |> AS x |> SELECT x.k, e |> ORDER BY k DESC |> LIMIT 2 OFFSET 1;
TABLE t |> AGGREGATE count(*) AS n, max(v) GROUP BY k % 2 AS odd, 1 |> WHERE n = 1;
SELECT k FROM t |> LEFT JOIN range(2) r ON id = k |> UNION ALL VALUES (5, 5) |> SELECT DISTINCT k, id |> AGGREGATE sum(k);
FROM t |> SELECT v, rank() OVER w AS r WINDOW w AS (ORDER BY v) |> TABLESAMPLE (100 PERCENT) |> SELECT (FROM t |> AGGREGATE min(v)) = v AS least;
FROM t |> SELECT k, v |> PIVOT (max(v) FOR k IN (1 AS a, 2 AS b)) |> UNPIVOT (x FOR y IN (a, b));
FROM t |> SELECT v |> ORDER BY k;
FROM t |> SELECT max(k);
FROM t |> AGGREGATE k;
FROM t |> SET nothing = 1;
FROM t |> AGGREGATE count(*) GROUP BY ALL;
FROM t |> ;

SELECT IDENTIFIER('t.k'), IDENTIFIER('ab' || 's')(-1) AS a, IDENTIFIER('`s`.x') AS x FROM IDENTIFIER('t');
SET my.column=k;
SET my.sum=${my.column} + 1;
SELECT ${my.sum} AS a, '${spark:my.column}|${my.nothing}|${other:x}|${ x}' AS b FROM t;
SET spark.sql.variable.substitute=false;
SELECT '${my.column}';
RESET spark.sql.variable.substitute;
--set spark.sql.parser.escapedStringLiterals=true
SELECT 'a\tb', 'it\'s', "\\d" AS d, 'a''b' AS e, '1' RLIKE '\d' AS f;
--set spark.sql.parser.escapedStringLiterals=false
--set spark.sql.ansi.doubleQuotedIdentifiers=true
SELECT "k" AS "a""b" FROM "t";
--set spark.sql.ansi.doubleQuotedIdentifiers=false
