-- The grammar.
--set spark.sql.ansi.enabled=true

-- Literals
SELECT 1, -1, 2147483647, 2147483648, -2147483648, -2147483649, 9223372036854775808, 1Y, 1s, 1l, 10L, - 5;
SELECT 1.5, .5, 5., 0.05, 1e3, 1.5E-2, 1.5D, 2d, 2F, 1.5BD, 1E2BD, 1e2D, -0.0;
SELECT 1st, 2x FROM VALUES (1, 2) AS t(1st, 2x);
SELECT 0x1F;
SELECT 128Y;
SELECT true, FALSE, null, 'a', "b", X'41', x'F', x'';
SELECT X'GG';
SELECT 'it\'s' AS a, "say \"hi\"" AS b, 'a\tb\nc' AS c, 'back\\slash' AS d, '\q\%\_' AS e, '\u00e9\U0001F525\uD83D\uDD25' AS f, '\101\377\08' AS g, '\u12' AS h;
SELECT 'it''s' AS a, "a""b" AS b, 'a""b' AS c, "a''b" AS d, '' AS e, '''' AS f;
SELECT 'a' 'b' "c" AS joined, r'a\nb' AS raw, R"\d+\" AS ends, r'' AS empty;
SELECT 'a;b' AS x /* ; */ -- ;;
SELECT /* outer /* inner */ still */ 1 AS x;
SELECT /*+ BROADCAST(t) */ * FROM range(2) t;
SELECT 1 /* open;
SELECT 'open;
SELECT DATE '2024-02-29', date'2024-1-5', TIMESTAMP '2024-02-29 10:11:12.5', TIMESTAMP_NTZ '2024-02-29 10:11:12', timestamp_ltz "2024-01-01";
SELECT DATE '2023-02-29';
SELECT INT '1';
SELECT INTERVAL 3 DAYS, INTERVAL '1' YEAR, INTERVAL '1 day 2 hours', INTERVAL '1-2' YEAR TO MONTH, INTERVAL 1 YEAR 2 MONTHS;
SELECT INTERVAL -3 DAY, INTERVAL +3 HOURS, INTERVAL -'3' MINUTE, INTERVAL -'-3' SECOND, INTERVAL 1.5 SECONDS, INTERVAL 2 WEEKS, INTERVAL 5 MILLISECONDS;
SELECT INTERVAL 1 DAY 2 HOURS -3 MINUTES, INTERVAL '1 02:03:04.5' DAY TO SECOND, INTERVAL -'1 02' DAY TO HOUR, INTERVAL '10:30' HOUR TO MINUTE;
SELECT INTERVAL 1 MONTH 2 DAYS;
SELECT INTERVAL 1.5 DAYS;
SELECT INTERVAL 'soon';
SELECT DATE '2024-01-31' + INTERVAL 1 MONTH AS a, DATE '2024-01-31' - INTERVAL '90' DAY AS b, INTERVAL 1 DAY - INTERVAL 1 HOUR AS c, INTERVAL 1 DAY * 2 AS d;
SELECT interval, interval - 1, interval + 2 AS days FROM VALUES (5) AS t(interval);

-- Operators and their precedence
SELECT 1 + 2 * 3, (1 + 2) * 3, 7 DIV 2 * 2, 7 % 4 - 1, -2 * -3, 2 - -1, 2 - - 1, -(1), +1, ~1 + 1, 7 / 2;
SELECT 1 | 2 & 3, 1 ^ 3 & 2, 1 | 1 ^ 1, 1 << 2 + 1, 16 >> 1 & 4;
SELECT 'a' || 1 || 'b', 1 + 2 || 'x', 'x' || 2 * 3;
SELECT 1 = 1, 1 == 2, 1 <> 2, 1 != 1, 1 < 2, 1 <= 2, 1 > 2, 1 >= 2, NULL <=> NULL, 1<-1, 1>=-1;
SELECT NOT true AND false, NOT 1 = 2, ! true, true OR false AND false, NOT NOT true;
SELECT a AND b AND c AND a, a OR b OR c FROM VALUES (true, false, true) AS t(a, b, c);
SELECT 1 = 2 IS NULL, 1 + NULL IS NOT NULL, 1 = 1 IN (true), NOT 1 IS NULL, 1 = 1 = true;
SELECT a IS TRUE, a IS NOT TRUE, a IS FALSE, a IS NOT FALSE, a IS UNKNOWN, a IS NOT UNKNOWN FROM VALUES (true), (false), (NULL) AS t(a);
SELECT 1 IS UNKNOWN;
SELECT a IS DISTINCT FROM b, a IS NOT DISTINCT FROM b FROM VALUES (1, 1), (1, NULL), (NULL, NULL) AS t(a, b);
SELECT a BETWEEN 1 AND 2, a NOT BETWEEN 1 AND 1 + 1 AND true FROM VALUES (1), (3), (NULL) AS t(a);
SELECT a IN (1, 2), a NOT IN (1, NULL), a IN (1.0, '3') FROM VALUES (1), (3), (NULL) AS t(a);
SELECT a FROM VALUES (1, 'x'), (2, 'y'), (1, 'y') AS t(a, b) WHERE (a, b) IN ((1, 'x'), (2, 'y'));
SELECT 1 IN ();
SELECT s LIKE 'a%', s NOT LIKE '_b', s ILIKE 'A_', s LIKE 'a!%' ESCAPE '!', s LIKE 'a' || '%' FROM VALUES ('ab'), ('a%'), (NULL) AS t(s);
SELECT s RLIKE '^a.$' AS a, s NOT REGEXP 'b' AS b FROM VALUES ('ab'), ('ac') AS t(s);
SELECT s LIKE ANY ('a%', '%z'), s LIKE ALL ('a%', '%z'), s NOT LIKE SOME ('a%', '%z'), s NOT ILIKE ALL ('A%', '%Z') AS d FROM VALUES ('az'), ('ab'), ('q'), (NULL) AS t(s);
SELECT 'a' LIKE 'a' ESCAPE '!!';
SELECT CASE WHEN a > 1 THEN 'big' ELSE 'small' END, CASE a WHEN 1 THEN 1.5 WHEN 2 THEN 2 END FROM VALUES (1), (2), (NULL) AS t(a);
SELECT CASE WHEN a = 0 THEN 0 ELSE 1 / a END AS x FROM VALUES (0), (2) AS t(a);
SELECT CAST(a AS STRING), CAST(a + 1 AS bigint), try_cast('x' AS INT), a::double, '1'::int + 1, -1::string, CAST(CAST(a AS LONG) AS SHORT) FROM VALUES (1) AS t(a);
SELECT CAST(1 AS DECIMAL), CAST(1 AS NUMERIC(5)), CAST(1 AS DEC(5, 2)), CAST(1 AS REAL), CAST(1 AS BYTE), CAST(1 AS INTEGER), CAST(NULL AS VOID);
SELECT CAST('abcdef' AS VARCHAR(2)) AS a, CAST('a' AS CHAR(3)) AS b, CAST('2024-01-01' AS TIMESTAMP_NTZ) AS c, CAST('1-2' AS INTERVAL YEAR TO MONTH) AS d, CAST(3 AS INTERVAL DAY) AS e;
SELECT CAST(NULL AS array<array<array<int>>>) AS a, CAST(NULL AS MAP<STRING, STRUCT<a: ARRAY<DECIMAL(5, 2)>, `b c` DATE>>) AS b;
SELECT CAST(NULL AS ARRAY<INT>>);
SELECT CAST(NULL AS MAP<INT>);
SELECT CAST(NULL AS ARRAY);
SELECT CAST(array('1') AS ARRAY<INT>), try_cast(array(id) AS ARRAY<INT>) IS NULL, CAST(NULL AS MAP<INT, INT>) FROM range(1);
SELECT CAST(1 AS VARCHAR);
SELECT CAST(1 AS TEXT);
SELECT CAST(1 AS DOUBLE PRECISION);
SELECT CAST(1 AS DECIMAL(39, 0));
SELECT extract(YEAR FROM d), extract(month FROM d), substring('hello' FROM 2 FOR 3), substr('hello', 2), position('l' IN 'hello'), position('l', 'hello', 4) FROM VALUES (DATE '2024-05-06') AS t(d);
SELECT trim(' a '), trim(BOTH 'x' FROM 'xax'), trim(LEADING 'x' FROM 'xax'), trim(TRAILING FROM ' a '), trim('x' FROM 'xa'), trim('x', 'xa');
SELECT timestampadd(HOUR, 2, t) AS a, timestampdiff(DAY, t, TIMESTAMP '2024-01-03') AS b, dateadd(DAY, 1, t) AS c, datediff(MONTH, t, t) AS d FROM VALUES (TIMESTAMP '2024-01-01') AS v(t);
SELECT current_date = current_date() AS same, current_timestamp IS NOT NULL AS known;
SELECT current_date FROM VALUES (1) AS t(current_date);
SELECT left('abc', 1), right('abc', 1), if(true, 1, 2);

-- Words that are keywords elsewhere are names here
SELECT top, start, value, format, sample, key, date, timestamp, user, year, first, last, rows, range, end, order, left, filter FROM VALUES (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18) AS t(top, start, value, format, sample, key, date, timestamp, user, year, first, last, rows, range, end, order, left, filter);
SELECT 1 top, 2 day, 3 view, 4 AS from, 5 AS select, 6 `a``b`, 7 date FROM range(1) start;
SELECT values, count(values) FROM VALUES (1) AS t(values) GROUP BY values;
SELECT table, t.group FROM VALUES (1, 2) AS t(table, group);
select ID from RANGE(2) As T wHeRe t.Id > 0;

-- Other dialects, and mistakes
SELEC 1;
SELECT;
SELECT 1 +;
SELECT 1 FROM range(1) t WHERE;
SELECT (1;
SELECT 1);
SELECT 1 AS 'a';
SELECT 1 AS "a";
SELECT 1 a b;
SELECT TOP 1 id FROM range(2);
SELECT id FROM range(2) FETCH FIRST 1 ROWS ONLY;
SELECT id FROM range(5) LIMIT 1, 2;
SELECT id FROM range(5) OFFSET 1 LIMIT 2;
SELECT id FROM range(5) OFFSET 1 ROWS;
SELECT id FROM range(2) QUALIFY row_number() OVER (ORDER BY id) = 1;
SELECT id FROM range(2) FOR UPDATE;
SELECT id INTO other FROM range(2);
SELECT 1 = ANY (SELECT 1);
SELECT 1 > ALL (SELECT 1);
SELECT true XOR false;
SELECT 'a' SIMILAR TO 'a';
SELECT 'a' ~ 'a';
SELECT 4 // 2;
SELECT [1, 2];
SELECT TIMESTAMP '2024-01-01' AT TIME ZONE 'UTC';
SELECT sum(id ORDER BY id) FROM range(2);
SELECT * FROM range(1) a RIGHT SEMI JOIN range(1) b ON a.id = b.id;
SELECT 1 UNION BY NAME SELECT 1;
SELECT * FROM (SELECT 1 +) t;
SELECT ?;
SELECT é FROM VALUES (1) AS t(`é`);

-- Small variations that people write
SELECT id i, (id) AS j, id*2 k, id-1 FROM(range(2))WHERE(id>0);
SELECT a.id FROM range(2) AS a INNER JOIN range(2) b ON(a.id=b.id) LEFT OUTER JOIN range(1) c USING(id);
SELECT count(ALL id), count(DISTINCT(id)), count (*), COUNT(1), SUM(id) FROM range(3);
SELECT 1 AS a WHERE true GROUP BY 1 HAVING true ORDER BY 1 LIMIT 1;
((SELECT 1 AS a) UNION ALL (SELECT 2)) ORDER BY a DESC LIMIT 1;
SELECT * FROM ((SELECT 1 AS a) UNION ALL (SELECT 2)) ORDER BY a;
SELECT ((SELECT 1) + 1) AS a, ((SELECT 2)) AS b, 1 IN ((SELECT 1)) AS c, 2 IN ((SELECT 1) + 1, 5) AS d;
SELECT ((SELECT 1) UNION (SELECT 1)) AS a, EXISTS ((SELECT 1)) AS b;
SELECT * FROM ((SELECT 1 AS a) x JOIN (SELECT 1 AS a) y USING (a));
SELECT * FROM range(2) a JOIN range(2) b JOIN range(2) c ON a.id = c.id AND b.id = c.id;
SELECT CASE WHEN id > 0 THEN 'a' END end, id offset, id window, id limit FROM range(2);
SELECT 1 first, 2 last, 3 month, 4 row, 5 current, 6 range, 7 unknown, 8 desc, 9 all;
SELECT count(*) filter FROM range(2);
SELECT first(x IGNORE NULLS) AS a, last(x) IGNORE NULLS AS b FROM VALUES (NULL), (1), (NULL) AS t(x);
--refused
SELECT -8 >>> 1;
SELECT interval '1' day day, INTERVAL '1 day' AS b, interval 1 day + interval 1 day AS c;
SELECT date('2024-01-01'), timestamp('2024-01-01'), string(1), date_add(DATE '2024-01-01', 1) AS a;
SELECT id FROM range(2) GROUP BY (id);
SELECT id, id + 1 AS b FROM range(2) GROUP BY (id, id + 1);
SELECT count(*) FROM range(2) GROUP BY ();
--refused
SELECT *;
SELECT 1, FROM range(1);
SELECT id, FROM range(1) t;
FROM range(2);
SELECT * FROM range(2) WHERE id = 1 ORDER BY id ASC NULLS LAST;
SELECT +id, - - id, -id * 2, NOT id > 0 FROM range(2);
