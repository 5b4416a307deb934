-- Comparisons
SELECT a, b, a = b, a == b, a != b, a <> b, a < b, a <= b, a > b, a >= b, a <=> b, equal_null(a, b) FROM VALUES (1, 1L), (1, 2L), (NULL, 1L), (NULL, NULL) AS t(a, b);
CREATE TEMP VIEW floats AS SELECT s, CAST(s AS DOUBLE) x, CAST(s AS FLOAT) f FROM VALUES ('0'), ('-0'), ('NaN'), ('inf'), ('-inf'), ('1.1'), (NULL) AS t(s);
SELECT s, x = 0, x < 0, x >= 0D, x = x, x > 1E308, x = f, x = 1.1, f = 1.1, x <=> -x, x IN (0D, double('nan')), f IN (-0F, 2F), isnan(x), isnan(f), nanvl(x, -1), nanvl(f, 2F) FROM floats;
SELECT s, x * 0 = double('nan'), x * 0 > 1, -x < x FROM floats;
SELECT s FROM floats WHERE x > double('inf');
SELECT x * 0 AS k, count(*) FROM floats GROUP BY 1;
SELECT count(DISTINCT x * 0), count(DISTINCT -f), count(DISTINCT x, f) FROM floats;
SELECT l.s, r.s FROM floats l JOIN floats r ON l.x = -r.x;
SELECT s FROM floats ORDER BY -x, s;
SELECT m, m = 1, m < 24, m = 1.005, m > 0.999, m < 100000000000, m BETWEEN 0.06 - 0.01 AND 1, m IN (1, 0.050), m IN (1.001, 2), m = 1D FROM VALUES (1.00), (0.05), (NULL) AS t(m);
SELECT b, b = 1, b < 1000, b > -1000L, b = 1.5, b < 1.5, b >= -1.5, 1.5 < b, b <= 2.0, b = 1.0, b IN (1, 1000), b IN (1L, 2L) FROM VALUES (1Y), (2Y), (NULL) AS t(b);
SELECT a = b, a > b FROM VALUES (CAST(1 AS DECIMAL(38,0)), CAST(1.4 AS DECIMAL(38,10))) AS t(a, b);
SELECT a = 1.4, a < 1.4, a IN (1.4) FROM VALUES (CAST(1 AS DECIMAL(38,0))) AS t(a);
SELECT l = f, i = f FROM VALUES (16777217L, 16777217, 16777216F) AS t(l, i, f);
SELECT s = 1, s < 10, s = 1.0, s = 1D, s IN (1, 2), 1 IN (s, '2') FROM VALUES ('1'), ('01'), (' 2') AS t(s);
SELECT s = 1 FROM VALUES ('1.5'), ('1') AS t(s);
SELECT s > 1 FROM VALUES ('3000000000') AS t(s);
SELECT d = '2024-01-01', d < '2024-1-2', d = '2024-01-01 10:00', d < TIMESTAMP '2024-01-01 00:00:01', d IN ('2024-1-1'), d IN (TIMESTAMP '2024-01-01'), ts > '2024-01-01', ts = n FROM VALUES (DATE '2024-01-01', TIMESTAMP '2024-01-01 10:00', TIMESTAMP_NTZ '2024-01-01 10:00') AS t(d, ts, n);
SELECT true = 'true', true > false, X'01' < X'ff', 'a' = X'61', 'é' > 'z', 'a' < 'B', '' < ' ';
SELECT true = 1 a, 0.0 = false b, 2 = true c, true <=> 1 d;
SELECT true > 0;
SELECT 1 = DATE '2024-01-01';
SELECT INTERVAL 1 DAY = INTERVAL 24 HOURS, INTERVAL 1 YEAR > INTERVAL 11 MONTHS;
SELECT INTERVAL 1 DAY = '1';
SELECT INTERVAL 1 DAY < INTERVAL 1 MONTH;
SELECT CAST('1 day' AS INTERVAL) < CAST('2 days' AS INTERVAL);
SELECT NULL = NULL, NULL <=> NULL, NULL < 1, NULL IN (NULL), NULL IN (1), 1 IN (NULL), 1 IN (1, NULL), 2 NOT IN (1, NULL), NULL = 'a';
SELECT a = b, a < b, a <=> b, a IN (b), a = array(1L, 2L) FROM VALUES (array(1, 2), array(1, 2)), (array(1, NULL), array(1, NULL)), (array(1), array(1, 0)), (array(NULL), array(0)), (NULL, array(1)) AS t(a, b);
SELECT a = b, a < b, a IN (b), array(-0D) = array(0D) FROM VALUES (named_struct('a', 1, 'b', 'x'), named_struct('c', 1, 'd', 'x')), (named_struct('a', 1, 'b', NULL), named_struct('c', 1, 'd', 'x')) AS t(a, b);
SELECT a IN (b, 3), a NOT IN (b, 3), a BETWEEN b AND 3, a NOT BETWEEN b AND 3 FROM VALUES (1, 1), (2, NULL), (3, NULL), (4, NULL), (NULL, 1) AS t(a, b);
SELECT 1 IN (true);

-- Logic
SELECT a, b, a AND b, a OR b, NOT a, a IS NULL, a IS NOT NULL, isnull(b), isnotnull(b) FROM VALUES (true), (false), (NULL) AS l(a), VALUES (true), (false), (NULL) AS r(b);
SELECT NULL AND false, NULL OR true, NOT NULL, NULL AND NULL, NULL IS NULL;
SELECT 1 AND true;
SELECT 1 AND 1;
SELECT 1 AND 1.5;
SELECT 'true' AND true;
SELECT NOT 1;
SELECT NOT 'true';

-- LIKE
SELECT s, s LIKE 'a\\_b%', s LIKE 'a_b%', s LIKE '%!%' ESCAPE '!', s ILIKE 'A%', s NOT LIKE '%.%', s LIKE '%', s LIKE '', s LIKE '_', s LIKE '%a%b%', s LIKE 'a\\\\b', s LIKE 'a\\b' ESCAPE '!', s LIKE '%\\%', s LIKE '%\\\\', s LIKE NULL, s ILIKE 'É', like(s, 'a%') FROM VALUES ('a_b'), ('axbc'), ('a\nb'), ('5%'), ('A.c'), (''), ('é'), ('a\\b'), ('a\\'), (NULL) AS t(s);
SELECT s LIKE p, s ILIKE p FROM VALUES ('abc', 'a%'), ('ABC', '_b_'), ('a%', 'a\\%'), ('a', NULL), ('(a', '(_') AS t(s, p);
SELECT 12 LIKE '1%';
SELECT s LIKE 'a\\b' FROM VALUES ('ab') AS t(s);
SELECT s LIKE 'a\\' FROM VALUES ('ab') AS t(s);

-- Choosing
SELECT CASE WHEN a = 1 THEN 1Y WHEN a = 2 THEN 2.50 ELSE 3L END, CASE a WHEN 1 THEN 'x' END, CASE WHEN a > 1 THEN 1F ELSE 2 END, if(a = 1, NULL, 1D), if(NULL, 1, 2), CASE WHEN a = 1 THEN NULL END FROM VALUES (1), (2), (NULL) AS t(a);
SELECT if(a = 1, '7', 2), coalesce(NULL, '2024-01-01', DATE '2024-01-02'), if(a = 1, DATE '2024-01-01', TIMESTAMP '2024-01-01 01:00'), if(a = 1, array(1), array(2.5)), coalesce(a, 1.5, '2') FROM VALUES (1), (2) AS t(a);
SELECT if(true, 1, true);
SELECT if(true, 'true', true);
SELECT if(1, 1, 2);
SELECT CASE WHEN 1 THEN 1 END;
SELECT CASE WHEN NULL THEN 1 ELSE 2 END;
SELECT CASE WHEN true THEN 1 ELSE DATE '2024-01-01' END;
SELECT coalesce(a, b, 0), nvl(a, b), ifnull(a, 1.5), nvl2(a, b, 9), nullif(a, b), nullif(a, 1D), nullifzero(b), zeroifnull(a), coalesce(a), coalesce(NULL, NULL), coalesce(a, a + 1, b + 1) FROM VALUES (1, 1L), (NULL, 0L), (2, NULL), (NULL, NULL) AS t(a, b);
SELECT coalesce(CAST(1 AS DECIMAL(38,0)), 0.5), coalesce(CAST(NULL AS DECIMAL(38,30)), 1234567890123L);
SELECT coalesce();
SELECT greatest(a, b, 2), least(a, b), greatest(a, 1.5), least(a, NULL), greatest('a', 'B'), least(DATE '2024-01-01', TIMESTAMP '2023-01-01'), greatest(NULL, NULL), greatest(array(a), array(2)) FROM VALUES (1, 3L), (NULL, 0L), (NULL, NULL) AS t(a, b);
SELECT s, greatest(x, 0D), least(x, 0D), least(-x, f) FROM floats;
SELECT greatest(1, '2');
SELECT greatest(1);

-- Errors on request
SELECT assert_true(a > 0), assert_true(a > 0, 'no') FROM VALUES (1), (2) AS t(a);
SELECT assert_true(a > 0) FROM VALUES (1), (NULL) AS t(a);
SELECT raise_error('stop');
SELECT if(a > 5, raise_error('big ' || a), a) AS checked FROM VALUES (1), (2) AS t(a);
SELECT if(a > 1, raise_error('big ' || a), a) FROM VALUES (1), (2) AS t(a);
SELECT size(a), cardinality(a) FROM VALUES (array(1, NULL)), (array()), (NULL) AS t(a);
