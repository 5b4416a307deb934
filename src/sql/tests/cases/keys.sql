-- Values of every type as keys: of groups, sorts, joins, set operations, subqueries and windows.
--set spark.sql.ansi.enabled=true

-- string
CREATE OR REPLACE TEMP VIEW t (id, k) AS VALUES (0, 'b'), (1, 'a'), (2, 'a'), (3, NULL), (4, '');
SELECT k, count(*) FROM t GROUP BY k ORDER BY k DESC;
SELECT a.id, b.id FROM t a JOIN t b USING (k);
SELECT k FROM t EXCEPT ALL (SELECT k FROM t INTERSECT SELECT k FROM t WHERE id <> 2);
SELECT id, (SELECT count(*) FROM t u WHERE u.k = t.k) AS n, (SELECT k FROM t u WHERE u.id = t.id + 1) AS next FROM t;
SELECT id FROM t WHERE k NOT IN (SELECT k FROM t WHERE id = 0);
SELECT id, count(*) OVER (PARTITION BY k) AS n, rank() OVER (ORDER BY k) AS r, count(*) OVER (ORDER BY k) AS c FROM t;

-- decimal
CREATE OR REPLACE TEMP VIEW t (id, k) AS VALUES (0, 1.50), (1, 1.5), (2, -2), (3, NULL), (4, 0.0);
SELECT k, count(*) FROM t GROUP BY k ORDER BY k DESC;
SELECT a.id, b.id FROM t a JOIN t b USING (k);
SELECT k FROM t EXCEPT ALL (SELECT k FROM t INTERSECT SELECT k FROM t WHERE id <> 2);
SELECT id, (SELECT count(*) FROM t u WHERE u.k = t.k) AS n, (SELECT k FROM t u WHERE u.id = t.id + 1) AS next FROM t;
SELECT id FROM t WHERE k NOT IN (SELECT k FROM t WHERE id = 0);
SELECT id, count(*) OVER (PARTITION BY k) AS n, rank() OVER (ORDER BY k) AS r, count(*) OVER (ORDER BY k) AS c FROM t;

-- double
CREATE OR REPLACE TEMP VIEW t (id, k) AS VALUES (0, 0D), (1, -0D), (2, double('NaN')), (3, NULL), (4, -double('NaN'));
SELECT k, count(*) FROM t GROUP BY k ORDER BY k DESC;
SELECT a.id, b.id FROM t a JOIN t b USING (k);
SELECT k FROM t EXCEPT ALL (SELECT k FROM t INTERSECT SELECT k FROM t WHERE id <> 2);
SELECT id, (SELECT count(*) FROM t u WHERE u.k = t.k) AS n, (SELECT k FROM t u WHERE u.id = t.id + 1) AS next FROM t;
SELECT id, count(*) OVER (PARTITION BY k) AS n, rank() OVER (ORDER BY k) AS r, count(*) OVER (ORDER BY k) AS c FROM t;

-- float
CREATE OR REPLACE TEMP VIEW t (id, k) AS VALUES (0, 0F), (1, -0F), (2, float('NaN')), (3, NULL), (4, 1F);
SELECT k, count(*) FROM t GROUP BY k ORDER BY k DESC;
SELECT a.id, b.id FROM t a JOIN t b USING (k);
SELECT k FROM t EXCEPT ALL (SELECT k FROM t INTERSECT SELECT k FROM t WHERE id <> 2);
SELECT id, (SELECT count(*) FROM t u WHERE u.k = t.k) AS n, (SELECT k FROM t u WHERE u.id = t.id + 1) AS next FROM t;
SELECT id, count(*) OVER (PARTITION BY k) AS n, rank() OVER (ORDER BY k) AS r, count(*) OVER (ORDER BY k) AS c FROM t;

-- date
CREATE OR REPLACE TEMP VIEW t (id, k) AS VALUES (0, DATE '2024-01-02'), (1, DATE '2024-01-02'), (2, DATE '1969-01-01'), (3, NULL);
SELECT k, count(*) FROM t GROUP BY k ORDER BY k DESC;
SELECT a.id, b.id FROM t a JOIN t b USING (k);
SELECT k FROM t EXCEPT ALL (SELECT k FROM t INTERSECT SELECT k FROM t WHERE id <> 2);
SELECT id, (SELECT count(*) FROM t u WHERE u.k = t.k) AS n, (SELECT k FROM t u WHERE u.id = t.id + 1) AS next FROM t;
SELECT id FROM t WHERE k NOT IN (SELECT k FROM t WHERE id = 0);
SELECT id, count(*) OVER (PARTITION BY k) AS n, rank() OVER (ORDER BY k) AS r, count(*) OVER (ORDER BY k) AS c FROM t;

-- timestamp
CREATE OR REPLACE TEMP VIEW t (id, k) AS VALUES (0, TIMESTAMP '2024-01-02 03:04:05'), (1, TIMESTAMP '2024-01-02 03:04:05'), (2, TIMESTAMP '1969-01-01'), (3, NULL);
SELECT k, count(*) FROM t GROUP BY k ORDER BY k DESC;
SELECT a.id, b.id FROM t a JOIN t b USING (k);
SELECT k FROM t EXCEPT ALL (SELECT k FROM t INTERSECT SELECT k FROM t WHERE id <> 2);
SELECT id, (SELECT count(*) FROM t u WHERE u.k = t.k) AS n, (SELECT k FROM t u WHERE u.id = t.id + 1) AS next FROM t;
SELECT id FROM t WHERE k NOT IN (SELECT k FROM t WHERE id = 0);
SELECT id, count(*) OVER (PARTITION BY k) AS n, rank() OVER (ORDER BY k) AS r, count(*) OVER (ORDER BY k) AS c FROM t;

-- boolean
CREATE OR REPLACE TEMP VIEW t (id, k) AS VALUES (0, true), (1, false), (2, true), (3, NULL);
SELECT k, count(*) FROM t GROUP BY k ORDER BY k DESC;
SELECT a.id, b.id FROM t a JOIN t b USING (k);
SELECT k FROM t EXCEPT ALL (SELECT k FROM t INTERSECT SELECT k FROM t WHERE id <> 2);
SELECT id, (SELECT count(*) FROM t u WHERE u.k = t.k) AS n, (SELECT k FROM t u WHERE u.id = t.id + 1) AS next FROM t;
SELECT id FROM t WHERE k NOT IN (SELECT k FROM t WHERE id = 0);
SELECT id, count(*) OVER (PARTITION BY k) AS n, rank() OVER (ORDER BY k) AS r, count(*) OVER (ORDER BY k) AS c FROM t;

-- binary
CREATE OR REPLACE TEMP VIEW t (id, k) AS VALUES (0, X'FF'), (1, X'FF'), (2, X''), (3, NULL);
SELECT k, count(*) FROM t GROUP BY k ORDER BY k DESC;
SELECT a.id, b.id FROM t a JOIN t b USING (k);
SELECT k FROM t EXCEPT ALL (SELECT k FROM t INTERSECT SELECT k FROM t WHERE id <> 2);
SELECT id, (SELECT count(*) FROM t u WHERE u.k = t.k) AS n, (SELECT k FROM t u WHERE u.id = t.id + 1) AS next FROM t;
SELECT id FROM t WHERE k NOT IN (SELECT k FROM t WHERE id = 0);
SELECT id, count(*) OVER (PARTITION BY k) AS n, rank() OVER (ORDER BY k) AS r, count(*) OVER (ORDER BY k) AS c FROM t;

-- void
CREATE OR REPLACE TEMP VIEW t (id, k) AS VALUES (0, NULL), (1, NULL);
SELECT k, count(*) FROM t GROUP BY k ORDER BY k DESC;
SELECT a.id, b.id FROM t a JOIN t b USING (k);
SELECT id, (SELECT count(*) FROM t u WHERE u.k = t.k) AS n, (SELECT k FROM t u WHERE u.id = t.id + 1) AS next FROM t;
SELECT id FROM t WHERE k NOT IN (SELECT k FROM t WHERE id = 0);
SELECT id, count(*) OVER (PARTITION BY k) AS n, rank() OVER (ORDER BY k) AS r, count(*) OVER (ORDER BY k) AS c FROM t;

-- months
CREATE OR REPLACE TEMP VIEW t (id, k) AS VALUES (0, INTERVAL 1 YEAR), (1, INTERVAL 12 MONTHS), (2, INTERVAL -1 MONTH), (3, NULL);
SELECT k, count(*) FROM t GROUP BY k ORDER BY k DESC;
SELECT a.id, b.id FROM t a JOIN t b USING (k);
SELECT k FROM t EXCEPT ALL (SELECT k FROM t INTERSECT SELECT k FROM t WHERE id <> 2);
SELECT id, (SELECT count(*) FROM t u WHERE u.k = t.k) AS n, (SELECT k FROM t u WHERE u.id = t.id + 1) AS next FROM t;
SELECT id FROM t WHERE k NOT IN (SELECT k FROM t WHERE id = 0);
SELECT id, count(*) OVER (PARTITION BY k) AS n, rank() OVER (ORDER BY k) AS r, count(*) OVER (ORDER BY k) AS c FROM t;

-- micros
CREATE OR REPLACE TEMP VIEW t (id, k) AS VALUES (0, INTERVAL 1 DAY), (1, INTERVAL 24 HOURS), (2, INTERVAL -1 HOUR), (3, NULL);
SELECT k, count(*) FROM t GROUP BY k ORDER BY k DESC;
SELECT a.id, b.id FROM t a JOIN t b USING (k);
SELECT k FROM t EXCEPT ALL (SELECT k FROM t INTERSECT SELECT k FROM t WHERE id <> 2);
SELECT id, (SELECT count(*) FROM t u WHERE u.k = t.k) AS n, (SELECT k FROM t u WHERE u.id = t.id + 1) AS next FROM t;
SELECT id FROM t WHERE k NOT IN (SELECT k FROM t WHERE id = 0);
SELECT id, count(*) OVER (PARTITION BY k) AS n, rank() OVER (ORDER BY k) AS r, count(*) OVER (ORDER BY k) AS c FROM t;

-- array
CREATE OR REPLACE TEMP VIEW t (id, k) AS VALUES (0, array(1, NULL)), (1, array(1, NULL)), (2, array(1)), (3, array()), (4, NULL);
SELECT k, count(*) FROM t GROUP BY k ORDER BY k DESC;
SELECT a.id, b.id FROM t a JOIN t b USING (k);
SELECT k FROM t EXCEPT ALL (SELECT k FROM t INTERSECT SELECT k FROM t WHERE id <> 2);
SELECT id, (SELECT count(*) FROM t u WHERE u.k = t.k) AS n, (SELECT k FROM t u WHERE u.id = t.id + 1) AS next FROM t;
SELECT id FROM t WHERE k NOT IN (SELECT k FROM t WHERE id = 0);
SELECT id, count(*) OVER (PARTITION BY k) AS n, rank() OVER (ORDER BY k) AS r, count(*) OVER (ORDER BY k) AS c FROM t;

-- struct
CREATE OR REPLACE TEMP VIEW t (id, k) AS VALUES (0, named_struct('a', 1, 'b', string(NULL))), (1, named_struct('a', 1, 'b', string(NULL))), (2, named_struct('a', 0, 'b', 'x')), (3, NULL);
SELECT k, count(*) FROM t GROUP BY k ORDER BY k DESC;
SELECT a.id, b.id FROM t a JOIN t b USING (k);
SELECT k FROM t EXCEPT ALL (SELECT k FROM t INTERSECT SELECT k FROM t WHERE id <> 2);
SELECT id, (SELECT count(*) FROM t u WHERE u.k = t.k) AS n, (SELECT k FROM t u WHERE u.id = t.id + 1) AS next FROM t;
SELECT id FROM t WHERE k NOT IN (SELECT k FROM t WHERE id = 0);
SELECT id, count(*) OVER (PARTITION BY k) AS n, rank() OVER (ORDER BY k) AS r FROM t;
SELECT count(*) OVER (ORDER BY k) FROM t;
