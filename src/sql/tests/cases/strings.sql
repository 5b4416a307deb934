CREATE TEMP VIEW texts AS SELECT * FROM VALUES ('Spark SQL'), (''), ('  a b  '), ('straße ΟΔΟΣ İ'), ('😀é漢 and a long tail'), (NULL) AS t(s);
SELECT s, substring(s, 2), substring(s, 1, 2), substr(s, 0, 2), substring(s, -3), substring(s, -3, 2), substring(s, -20, 13), substring(s, 3, 0), substring(s, 3, -1), substring(s, 100), substring(s, 2, NULL), substring(s FROM 2 FOR 3), substring(s, -2147483648, 2147483647) FROM texts;
SELECT substring(X'010203', 2), substring(X'010203', -1, 5), substring(12345, 2, 2), substring('abc', '2', 1.9), left(X'0102', 1), length(X'0102'), length(123);
SELECT s, left(s, 2), left(s, -1), right(s, 2), right(s, 0), right(s, 100), length(s), len(s), char_length(s), character_length(s), octet_length(s), bit_length(s) FROM texts;
SELECT s, upper(s), lower(s), ucase(s), lcase(s), reverse(s), ascii(s), hex(s), repeat(s, 2), repeat(s, -1) FROM texts;
SELECT s, trim(s), ltrim(s), rtrim(s), btrim(s), btrim(s, 'S L'), trim(BOTH 'SL' FROM s), trim(LEADING '😀 ' FROM s), trim(TRAILING ' L' FROM s), trim('' FROM s), trim('\ta\n') FROM texts;
SELECT s, lpad(s, 12), lpad(s, 12, 'xé'), lpad(s, 2, 'x'), lpad(s, 12, ''), lpad(s, -1, 'x'), rpad(s, 12, 'xyz'), rpad(s, 0), rpad(s, 3, NULL), lpad(7, 3, 0) FROM texts;
SELECT s, replace(s, 'a', 'AA'), replace(s, ' '), replace(s, '', 'x'), translate(s, 'aSa😀', '12'), instr(s, 'a'), instr(s, ''), locate('a', s), locate('a', s, 4), locate('', s, 3), locate('a', s, 0), locate('a', s, NULL), position('é' IN s), position('a', s, 100) FROM texts;
SELECT s, contains(s, 'a'), contains(s, ''), startswith(s, 'Sp'), endswith(s, 'tail'), contains(X'0102', X'02'), startswith(12, 1) FROM texts;
SELECT n, substring_index('a.b.c', '.', n), substring_index('aaaa', 'aa', n), substring_index('a', '', n) FROM VALUES (1), (2), (5), (0), (-1), (-2), (-5) AS t(n);
SELECT n, split_part('a,b,,d', ',', n), split_part('abc', '', n), split_part('aaa', 'aa', n) FROM VALUES (1), (3), (5), (-1), (-2), (-5) AS t(n);
SELECT split_part('a', ',', 0);
SELECT n, chr(n), char(n), hex(n), space(CAST(n % 4 AS INT)) FROM VALUES (65L), (233L), (321L), (-1L), (NULL) AS t(n);
SELECT hex(17), hex(X'0aff'), hex(1.9), hex('17');
SELECT s || '!', concat(s, '-', s), concat(s), concat_ws('-', s, NULL, 'x'), concat_ws(s, 'a', 'b'), concat_ws('-'), concat() FROM texts;
SELECT concat('n', 1, 2.50, 1e10, true, DATE '2024-01-01', TIMESTAMP '2024-01-01 01:00', INTERVAL 1 DAY), 1 || 2, concat(X'01', X'02'), concat(X'41', 'b'), concat(NULL), concat('a', NULL), concat_ws(',', 1, 2.5, NULL, false);
SELECT concat('a', named_struct('a', 1));
SELECT upper(array('a'));
SELECT substring('a');
--refused
SELECT concat(array(1), array(2));
--refused
SELECT lpad(X'01', 2);
