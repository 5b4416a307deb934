-- Functions of doubles
CREATE TEMP VIEW reals AS SELECT CAST(x AS DOUBLE) AS x FROM VALUES ('0'), ('-0.0'), ('1'), ('-1'), ('0.5'), ('1.0000001'), ('1e-10'), ('-3.75'), ('21.9'), ('710.4'), ('1.5e200'), ('-1.5e200'), ('4.9e-324'), ('1.7976931348623157e308'), ('inf'), ('-inf'), ('nan'), (NULL) AS t(x);
SELECT x, asinh(x), acosh(x), atanh(x), sinh(x), cosh(x), tanh(x), cbrt(x), ln(x), log1p(x), log10(x), log2(x), hypot(x, 3), hypot(x, x) FROM reals;
SELECT x, round(cot(x), 9), round(sec(x), 9), round(csc(x), 9) FROM reals WHERE abs(x) < 1000 AND abs(x) > 0.1 OR x = 0 OR isnan(x);
-- A hash of the results shows a difference in the last bit of any one.
CREATE TEMP VIEW spread AS SELECT (xxhash64(id) / 9.3e18) * CASE id % 4 WHEN 0 THEN 1 WHEN 1 THEN 30 WHEN 2 THEN 1e-3 ELSE 700 END AS x, xxhash64(id, 1) / 1e18 AS y FROM range(20000);
SELECT sum(hash(exp(x))), sum(hash(expm1(x))), sum(hash(ln(x))), sum(hash(log1p(x))), sum(hash(log10(x))), sum(hash(log2(x))), sum(hash(log(y, x))), sum(hash(pow(x, y))), sum(hash(cbrt(x))), sum(hash(hypot(x, y))), sum(hash(sinh(x))), sum(hash(cosh(x))), sum(hash(tanh(x))), sum(hash(asin(x))), sum(hash(acos(x))), sum(hash(atan(x))), sum(hash(atan2(x, y))), sum(hash(asinh(x))), sum(hash(acosh(x))), sum(hash(atanh(x))), sum(hash(degrees(x))), sum(hash(radians(x))), sum(hash(round(x, 3))), sum(hash(bround(x, 13))) FROM spread;

-- Buckets and rounding
SELECT x, width_bucket(x, -1, 22, 5), width_bucket(x, 22, -1, 5), width_bucket(0.7, x, 1, 10), width_bucket(x, -1e308, 1e308, 3), width_bucket(x, '0', 1, 0), width_bucket(x, 0, 1, 9223372036854775806) FROM reals;
SELECT width_bucket(INTERVAL 13 MONTHS, INTERVAL 0 YEARS, INTERVAL 5 YEARS, 10), width_bucket(INTERVAL 1 HOUR, INTERVAL 1 DAY, INTERVAL 0 SECONDS, 48), width_bucket(1, 0, 2, NULL), width_bucket(NULL, 0, 2, 2);
SELECT width_bucket(INTERVAL 1 DAY, 0, 1, 1);
SELECT width_bucket(NULL, INTERVAL 1 DAY, INTERVAL 2 DAYS, 1);
SELECT ceil(NULL), floor(NULL, 1), ceil('1.25', 1), floor(-1.25F, 1), ceil(127Y, -1), floor(1.5e0, 20);
SELECT ceil(1.25, 1L);
SELECT floor(true, 1);

-- Bases and bits
SELECT s, conv(s, 10, 2), conv(s, 10, -16), conv(s, 16, 10), conv(s, 36, -36), conv(s, 2, 10), conv(s, 1, 10), conv(s, 10, 37) FROM VALUES ('0'), ('-0'), (' 255 '), ('-255'), ('fF'), ('12x3'), ('+1'), ('-'), (''), ('é1'), (NULL) AS t(s);
SELECT s, conv(s, 10, 16), conv(s, 10, -10) FROM VALUES ('18446744073709551615'), ('9223372036854775808'), ('-9223372036854775808'), ('-18446744073709551615') AS t(s);
SELECT conv('18446744073709551616', 10, 16), conv(-1e30, 36, -10);
SELECT n, bin(n), bit_get(n, 0), getbit(n, 63), bitmap_bucket_number(n), bitmap_bit_position(n) FROM VALUES (0), (1), (-1), (32768), (32769), (-32768), (9223372036854775807), (-9223372036854775808), (NULL) AS t(n);
SELECT bin(5.9), bin('6'), bit_get(-128Y, 7), bit_get(5S, '2'), bit_get(NULL, 99), bitmap_bit_position('7'), bitmap_count(X''), bitmap_count(X'FF0103000000000080F1');
SELECT bit_get(1Y, 8);
SELECT bit_get(1, -1);
SELECT bit_get(1.0, 0);
SELECT bitmap_count('a');
SELECT bitmap_count(NULL);

-- Java's digits, which are not always the fewest, in each binade
CREATE TEMP VIEW binades AS SELECT e, pow(2, e) * CASE WHEN id = 0 THEN 1 WHEN id < 8 THEN 1 + id / 8 ELSE 1 + abs(xxhash64(id, e)) / 9.3e18 END AS x FROM range(40), (SELECT id AS e FROM range(-160, 140) UNION ALL SELECT id FROM range(-1074, 1024, 41));
SELECT e div 100, sum(hash(CAST(x AS STRING))), sum(hash(CAST(CAST(x AS FLOAT) AS STRING))), sum(hash(TRY_CAST(x AS DECIMAL(38, 20)))), sum(hash(TRY_CAST(x AS DECIMAL(38, 2)))), sum(hash(round(x, 17))), sum(hash(bround(CAST(x AS FLOAT), -2))) FROM binades GROUP BY 1;
SELECT sum(hash(CAST(CAST(s AS DOUBLE) AS STRING))), sum(hash(CAST(CAST(s AS FLOAT) AS STRING))) FROM (SELECT concat(a.id, 'e', b.id) AS s FROM range(1, 100) a, range(-46, 42) b);
SELECT 2e23, 1e23, 4.9e-324, 9.9e-324, 2.2250738585072014e-308, 1.4e-45F, 3.4028234e38F, 2e-3, 1.0e7, 9007199254740993e0, 9.223372036854775807e18;
SELECT 3.4028235e38F;
SELECT CAST('１２.５' AS DECIMAL(4, 1)), CAST('-٣e١' AS DECIMAL), TRY_CAST('²' AS DECIMAL), CAST(99999999999999999999999999999999999999 AS TIMESTAMP), CAST(1.23456749999999999999999999999999999 AS TIMESTAMP);

-- Choosing among values
SELECT sum(hash(id, coalesce(a, b), greatest(a, b, 0), least(x, -x), coalesce(x, a), greatest(d, 0.5), coalesce(s, 'none'), least(s, string(b)), greatest(a > 0, b > 0), least(array(a), array(b)), nanvl(float(x), NULL))) FROM (SELECT id, nullif(hash(id) % 3, 0) AS a, nullif(hash(id, 1) % 3, 0) AS b, double(element_at(array('nan', '-0.0', '0', '1', NULL), int(id % 5 + 1))) AS x, nullif(id % 7, 3) * 0.25 AS d, string(nullif(id % 11, 2)) AS s FROM range(300));
SELECT greatest(array(1), array('1'));
