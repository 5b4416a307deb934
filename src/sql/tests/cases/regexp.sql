CREATE TEMP VIEW subjects AS SELECT * FROM VALUES (''), ('ab.Ab 12_b\n'), ('aab\r\nÉé\u212Ak ſe\u0301😀٣]-') AS t(s);
-- Empty matches, and anchors.
SELECT p, s, s RLIKE p, regexp_replace(s, p, '<$0>'), split(s, p), regexp_instr(s, p) FROM subjects, VALUES (''), ('a*'), ('$'), ('^'), ('\\Z'), ('b\\z'), ('(?m)^'), ('(?m)$'), ('(?md)$'), ('\\b'), ('\\B\\w'), ('(?U)\\b'), ('\\G.'), ('^*a'), ('(?=b)?') AS t(p);
-- Classes and flags.
SELECT p, s, s RLIKE p, regexp_replace(s, p, '<$0>'), split(s, p), regexp_instr(s, p) FROM subjects, VALUES ('.'), ('(?s).'), ('\\W+'), ('(\\d+)'), ('(?U)\\d'), ('\\s|\\h'), ('\\R'), ('[^a-z]'), ('[]a]'), ('[\\w-.]'), ('[a-z&&[^b]]'), ('[^a[b]]'), ('[[:alpha:]]'), ('[+--]'), ('[\\uD83D\\uDE00-\\uD83D\\uDE4F]'), ('\\x61\\0142\\u002E\\cJ?') AS t(p);
SELECT p, s, s RLIKE p, regexp_replace(s, p, '<$0>'), split(s, p), regexp_instr(s, p) FROM subjects, VALUES ('(?i)[a-k]é'), ('(?iu)K|s'), ('(?i:a)b'), ('a(?i)A|É'), ('(?x) a b # comment'), ('\\Q.A\\E+'), ('\\p{Lu}'), ('(?i)\\p{Lower}'), ('\\p{Punct}'), ('\\P{IsAlphabetic}'), ('\\p{IsLatin}+'), ('\\p{InCombiningDiacriticalMarks}'), ('\\p{javaWhitespace}') AS t(p);
-- What needs backtracking.
SELECT p, s, s RLIKE p, regexp_replace(s, p, '<$0>'), split(s, p), regexp_instr(s, p) FROM subjects, VALUES ('a(?=b)'), ('(?<!a)b'), ('(?<=a{1,2})b'), ('(.)\\1'), ('(?i)(?<x>a)b.\\k<x>'), ('(a)\\2'), ('a++a'), ('(?>a|aa)b'), ('a{1,2}?'), ('a{1}{2}') AS t(p);
SELECT 'a' RLIKE '(';
SELECT 'a' RLIKE 'a)';
SELECT 'a' RLIKE '[a';
SELECT 'a' RLIKE '*a';
SELECT 'a' RLIKE 'a**';
SELECT 'a' RLIKE '\\';
SELECT 'a' RLIKE 'a{2,1}';
SELECT 'a' RLIKE 'a{';
SELECT 'a' RLIKE '\\y';
SELECT 'a' RLIKE '[b-a]';
SELECT 'a' RLIKE '\\p{Nothing}';
SELECT 'a' RLIKE '(?<1>a)';
SELECT 'a' RLIKE '\\k<a>';
SELECT 'a' RLIKE '(?z)';
--refused
SELECT 'a' RLIKE '\\X';
CREATE TEMP VIEW pairs AS SELECT * FROM VALUES ('a1 b c22'), ('😀é9'), (''), (NULL) AS t(s);
SELECT s, regexp_extract(s, '([a-z])(\\d+)?'), regexp_extract(s, '(\\D)(\\d+)$', 2), regexp_extract(s, 'x', 5), regexp_extract_all(s, '([a-z])(\\d+)?', 2), regexp_extract_all(s, '\\d*', 0), regexp_count(s, '\\d*'), regexp_substr(s, '\\d+'), regexp_substr(s, 'x*'), regexp_instr(s, '\\d', 7), regexp_like(s, NULL) FROM pairs;
SELECT s, regexp_extract(s, '(\\w?)*'), regexp_extract_all(s, '(|\\w)+', 0), repeat(s, 30) || '!' RLIKE '^(\\w*\\s?)*$' AS hopeless FROM pairs;
SELECT regexp_extract('a', 'a');
SELECT regexp_extract_all('a', '(a)', -1);
SELECT s, regexp_replace(s, '(?<l>[a-z])(\\d)?', '$2${l}$10\\$\\\\'), regexp_replace(s, '^.', '-', 3), regexp_replace(s, '', '-', 8), regexp_replace(s, '$', '-', 9), regexp_replace(s, 'x', '$'), regexp_replace(s, 'a', 'b', NULL) FROM pairs;
SELECT regexp_replace('a', 'a', '$1');
SELECT regexp_replace('a', 'a', '\\');
SELECT regexp_replace('a', 'a', 'b', 0);
SELECT regexp_replace('a', 'a', 'b', length(s)) FROM pairs;
SELECT n, split(',a,,b,', ',', n), split('aé😀', '', n), split('', '', n), split('ab', '(?=.)', n), split(12.5, '\\.', n) FROM VALUES (-1), (0), (1), (2), (9), (NULL) AS t(n);
SELECT s, str_to_map(s), str_to_map(s, '[,;]', '=|:'), str_to_map(s, ';') FROM VALUES ('a:1,b:2:3,c'), ('a=1;b=;:'), (''), (NULL) AS t(s);
SELECT str_to_map('a:1,a:2');
SELECT p, s, split(s, p), regexp_replace(s, p, '<$0>'), regexp_count(s, p) FROM VALUES ('1234567'), ('aaébaa'), ('') AS t(s), VALUES ('(?<=\\G..)'), ('(?<=\\G.{3})'), ('\\G'), ('\\Ga*'), ('\\Ga|b*'), ('(?<=\\G\\d)\\d?') AS u(p);
SELECT p, s, s RLIKE p, split(s, p), regexp_replace(s, p, '<$0>'), regexp_instr(s, p) FROM VALUES ('  aA  aab.. '), ('ééa a😀b'), ('') AS t(s), VALUES (' +'), ('(a+)'), ('(a)+'), ('a+?'), ('(?i)a+'), ('\\.+'), ('é+'), ('(?:ab)+') AS u(p);
