-- Strings that are cast from bytes, some of which are not UTF-8. `hex` shows what a result really holds.
CREATE TEMP VIEW b AS SELECT * FROM VALUES (1, X'61'), (2, X'C3A962'), (3, X'FF'), (4, X'FE'), (5, X'61C3'), (6, NULL), (7, X'20DEADBEEF616120'), (8, X'FF'), (9, X'EDA080F09F9880'), (10, X'') AS t(i, b);
CREATE TEMP VIEW t AS SELECT i, CAST(b AS STRING) AS s FROM b;
CREATE TEMP VIEW plain AS SELECT * FROM VALUES ('a'), ('éb'), ('ÿ'), ('\uFFFD') AS t(p);
SELECT * FROM t;
SELECT CAST(X'61C3' AS STRING), string(X'FF'), TRY_CAST(X'80' AS STRING), greatest(NULL, CAST(X'61C3' AS STRING));
SELECT s, hex(s) FROM VALUES (CAST(X'FF' AS STRING)), ('é'), (NULL) AS t(s);
SELECT i, CAST(s AS BINARY), hex(s), base64(s), md5(s), crc32(s), hash(s, 'é'), xxhash64(s), octet_length(s), bit_length(s) FROM t;
SELECT i, is_valid_utf8(s), hex(make_valid_utf8(s)), try_validate_utf8(s), hex(upper(s)), hex(lower(s)) FROM t;
SELECT validate_utf8(s) FROM t;
SELECT i, length(s), hex(substring(s, 2)), hex(substring(s, 1, 1)), hex(lpad(s, 9, 'é.')), hex(rpad(s, 9)), hex(lpad('é', 3, s)) FROM t WHERE i <> 5;
SELECT i, hex(concat(s, 'é', s)), hex(concat_ws('é', s, array(s, 'ü'))), hex(trim(s)), hex(repeat(s, 2)), hex(elt(i % 2 + 1, s, 'é')) FROM t;
SELECT concat(CAST(X'C3' AS STRING), CAST(X'A9' AS STRING)), concat(CAST(X'C3' AS STRING), CAST(X'A9' AS STRING)) = 'é';
SELECT i, s = 'éb', s < 'ÿ', s <=> CAST(X'FF' AS STRING), s IN ('a', 'éb', '\uFFFD'), s IS NULL, contains(s, 'é'), startswith(s, X'C3'), endswith(s, 'b') FROM t;
SELECT i, hex(coalesce(s, 'é')), hex(CASE WHEN s = 'a' THEN 'ü' WHEN i > 2 THEN s END), hex(nullif(s, 'a')), hex(least(s, 'ÿ')) FROM t;
SELECT i, s LIKE 'a_', s RLIKE '\uFFFD', hex(regexp_replace(s, 'a', 'é')), regexp_extract(s, '(.)$'), split(s, 'a'), TRY_CAST(s AS INT) FROM t;
SELECT i, array(s, 'é'), named_struct('é', s), map('ü', s), hex(array(s, 'é')[0]), hex(struct(s, 'é').col2), hex(map('ü', s)['ü']), to_json(struct(s)), to_csv(struct(i, s)) FROM t;
SELECT get_json_object(j, '$.a'), from_json(j, 'a STRING, n INT') FROM (SELECT CAST(b AS STRING) AS j FROM VALUES (X'7B2261223A22FF222C226E223A317D'), (X'7B2261223A22C3A9227D'), (X'FF') AS t(b));
SELECT s, hex(s), count(*) FROM t GROUP BY s ORDER BY s DESC;
SELECT count(s), count(DISTINCT s), hex(min(s)), hex(max(s)), hex(max_by(s, i)), min_by(i, s), hex(listagg(s, ',') WITHIN GROUP (ORDER BY s)), sort_array(collect_set(s)) FROM t;
SELECT i % 2, count(DISTINCT s), count(DISTINCT i), hex(max(s)) FROM t GROUP BY ROLLUP (i % 2);
SELECT i, hex(lag(s, 1, 'é') OVER (ORDER BY i)), rank() OVER (ORDER BY s), count(*) OVER (PARTITION BY s), hex(max(s) OVER (ORDER BY i)) FROM t;
SELECT i, sum(i) OVER w, approx_count_distinct('é' || i) OVER w, hex(min(s) OVER w), max('é' || i) OVER w FROM t WINDOW w AS (PARTITION BY s);
SELECT a.i, c.i, a.s FROM t a JOIN t c USING (s);
SELECT i, p, s FROM t FULL JOIN plain ON s = p;
SELECT p, p IN (SELECT s FROM t) FROM plain;
SELECT hex(s) FROM (SELECT s FROM t UNION SELECT p FROM plain);
SELECT p FROM plain EXCEPT SELECT s FROM t;
SELECT i, s, n FROM t LATERAL VIEW explode(array(1, 2)) AS n WHERE i < 4;
SELECT /*+ REPARTITION(2) */ i, s FROM t;
SELECT i, transform(array(b), x -> is_valid_utf8(x)), transform(array(1), x -> length(s) + x) FROM b JOIN t USING (i);
-- What has no rule for such bytes still works for the rows that are valid.
SELECT i, reverse(s), initcap(s), instr(s, 'b'), translate(s, 'é', 'e'), (SELECT max(s) FROM t WHERE i < 3) FROM t WHERE is_valid_utf8(s);
SELECT i, approx_count_distinct(s) OVER w, count(*) OVER w FROM t WHERE i < 3 WINDOW w AS (PARTITION BY s);
SELECT explode(array(s, 'ü')) FROM t WHERE i < 3;
SELECT listagg(s, 'é') WITHIN GROUP (ORDER BY i) FROM t WHERE i < 3;
--refused
SELECT reverse(s) FROM t;
--refused
SELECT split(s, '') FROM t WHERE i = 3;
--refused
SELECT (SELECT max(s) FROM t);
--refused
INSERT OVERWRITE DIRECTORY '$TMP/kept' USING parquet SELECT * FROM t;
INSERT OVERWRITE DIRECTORY '$TMP/repaired' USING parquet SELECT i, make_valid_utf8(s) AS s FROM t;
SELECT i, hex(s) FROM parquet.`$TMP/repaired`;
