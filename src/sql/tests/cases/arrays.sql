CREATE TEMP VIEW a AS SELECT * FROM VALUES (array(3, 1, NULL, 3, 2), array(2, NULL, 5), 3, 2), (array(), array(1), 1, 1), (NULL, array(), 1, -1), (array(7), NULL, NULL, -3), (array(4, 4, 9), array(9, 4), 9, NULL), (array(NULL), array(NULL), 0, 5) AS t(a, b, v, p);
CREATE TEMP VIEW d AS SELECT * FROM VALUES (array(0D, double('nan'), -0D, NULL, -1D, double('nan'), double('-inf')), array(-0D, double('nan')), -0D), (array(-0D), array(0D), double('nan')) AS t(a, b, v);
CREATE TEMP VIEW s AS SELECT * FROM VALUES (array('pear', 'é', NULL, 'a string past twelve bytes', 'a string past twelve', '', 'pear'), array('', 'é'), 'pear'), (array(), array('x'), NULL) AS t(a, b, v);
CREATE TEMP VIEW n AS SELECT * FROM VALUES (array(struct(1, array(0D)), NULL, struct(1, array(-0D)), struct(NULL, array()), struct(1, array(NULL)), struct(1, NULL), struct(1, array(0D, 1D))), struct(1, array(-0D))) AS t(a, v);

-- One element
SELECT get(a, p), try_element_at(a, p), get(a, '1'), get(a, 1.7), size(a), cardinality(b), array_size(a), array_min(a), array_max(a) FROM a;
SELECT element_at(a, p) FROM a;
SELECT a[p] FROM a;
SELECT element_at(a, -1Y), a[0L], a[4294967296L] FROM a WHERE size(a) > 0;
SELECT try_element_at(a, 0) FROM a;
SELECT element_at(a, 1L) FROM a;
SELECT element_at(a, NULL) FROM a;
SELECT element_at(v, 1) FROM a;
SELECT a['0'] FROM a;
SELECT size(NULL), array_size(NULL), array_max(NULL), array_join(NULL, ','), slice(NULL, 1, 1), array_distinct(NULL), sort_array(NULL), array_compact(NULL), arrays_zip(), arrays_zip(NULL), array(NULL, 1)[NULL];
SELECT get(NULL, 0);

-- Searching
SELECT array_contains(a, v), array_position(a, v), array_remove(a, v), array_contains(array(1, 9), v), array_contains(a, 3.0), array_position(a, 3L), array_position(a, NULL), array_remove(a, NULL), array_remove(a, 3F) FROM a;
SELECT array_contains(a, v), array_position(a, v), array_remove(a, v), array_min(a), array_max(a), sort_array(a), sort_array(a, false), array_sort(a) FROM d;
SELECT array_contains(a, v), array_position(a, v), array_remove(a, v), array_min(a), array_max(a), sort_array(a), sort_array(a, false), array_sort(a) FROM s;
SELECT array_contains(a, v), array_position(a, v), array_remove(a, v), array_min(a), array_max(a), sort_array(a), sort_array(a, false), array_sort(a), array_distinct(a) FROM n;
SELECT sum(int(array_contains(sequence(0, 90, 3), id))), sum(array_position(sequence(0L, 90L, 3L), id)), sum(size(array_except(array(id, 3), sequence(0L, 90L, 3L)))) FROM range(100);
SELECT array_contains(a, NULL) FROM a;
SELECT array_contains(a, '1') FROM a;
SELECT array_contains(v, 1) FROM a;
SELECT array_position(a, 1.5) FROM a;
SELECT array_remove(NULL, 1);
SELECT array_contains(array(map(1, 2)), map(1, 2));
SELECT array_contains(array(named_struct('a', 1)), named_struct('a', 1L));
SELECT array_contains(array(named_struct('a', 1)), named_struct('b', 1));

-- Sets
SELECT array_distinct(a), array_union(a, b), array_intersect(a, b), array_except(a, b), arrays_overlap(a, b), array_union(array(1L), a), arrays_overlap(a, array(9)) FROM a;
SELECT array_distinct(a), array_union(a, b), array_intersect(a, b), array_except(a, b), arrays_overlap(a, b) FROM d;
SELECT array_distinct(a), array_union(a, b), array_intersect(a, b), array_except(a, b), arrays_overlap(a, b) FROM s;
SELECT array_distinct(transform(sequence(1, 100), x -> x * x % 37)), array_intersect(sequence(40, 1), sequence(1, 100, 3)), array_distinct(array(NULL, NULL)), array_distinct(array(true, false, true)), array_distinct(array(1.5, 1.50, 12345678901234567890.5)), array_distinct(array(struct(), struct())), sort_array(array(X'ff', X'00', X'', X'0000'));
SELECT array_union(a, NULL) FROM a;
SELECT array_except(a, array('1')) FROM a;
SELECT array_distinct(array(map(1, 2)));

-- Building
SELECT array_append(a, v), array_prepend(a, v), array_insert(a, p, v), array_append(a, 1.5D), array_compact(a), array_repeat(v, p), array_repeat(a, 2), slice(a, p, 2), slice(a, 2, v), reverse(a), concat(a, b, array(0L)), a || b FROM a;
SELECT flatten(array(a, b)), flatten(array(array(a), array(b))), arrays_zip(a, b), arrays_zip(t.a, array('x')), array_join(a, '-'), array_join(a, '', '?'), array_join(b, NULL), array_join(b, ',', NULL) FROM a t;
SELECT arrays_zip(s.b, m['k'], m.k, t.c) FROM (SELECT named_struct('b', array(2)) s, map('k', array(3)) m, array(named_struct('c', 1)) t);
SELECT array_insert(a, 0, 1) FROM a;
SELECT array_insert(a, 1L, 1) FROM a;
SELECT array_insert(a, 2147483647, 1) FROM a;
SELECT array_append(a, 'x') FROM a;
SELECT array_append(NULL, 1);
SELECT array_repeat(1, 2147483647);
SELECT array_repeat(1, 2L);
SELECT slice(a, 0, 1) FROM a;
SELECT slice(a, 1, -1) FROM a;
SELECT flatten(a) FROM a;
SELECT concat(a, 'x') FROM a;
SELECT concat(a, NULL) FROM a;
SELECT concat(a, array(array(1))) FROM a;
SELECT array_join(array(array(1)), ',');
SELECT array_join(array('a'), 1);
SELECT sort_array(a, v > 1) FROM a;
SELECT sort_array(array(map(1, 2)));
SELECT shuffle(array(1, 2, 3, 4, 5), 7), shuffle(sequence(id, 700), -123456789012L)[650], sort_array(shuffle(array(id, 9))) FROM range(0, 4, 1, 2);
SELECT shuffle(array(1), '7');

-- Sequences
SELECT sequence(v, p), sequence(1Y, 3Y), sequence(v, 9L, 4), sequence(p, p, 0), sequence(127Y, -128Y, -100Y), sequence(9223372036854775805L, 9223372036854775807L, 2) FROM a;
SELECT sequence(1, 5, -1);
SELECT sequence(0L, 9223372036854775807L);
SELECT sequence(1.5, 3);
SELECT sequence('1', 3);
SELECT sequence(1, 3, INTERVAL 1 DAY);
SELECT sequence(DATE '2024-01-01', DATE '2024-01-03', 1);
SELECT sequence(DATE '2024-01-01', DATE '2024-01-03', INTERVAL 1 HOUR);
SET TIME ZONE 'Europe/Berlin';
SELECT sequence(DATE '2024-03-02', DATE '2024-02-28') a, sequence(DATE '2024-01-31', DATE '2024-05-30', INTERVAL 1 MONTH) b, sequence(DATE '2024-03-28', DATE '2024-04-03', INTERVAL 36 HOURS) c, sequence(DATE '2024-05-31', DATE '2024-01-01', make_interval(0, -1, 0, -1)) d;
SELECT sequence(x, y) a, sequence(x, y, INTERVAL 24 HOURS) b, sequence(x, y, INTERVAL 20 HOURS) c, sequence(y, x, INTERVAL -25 HOURS) d, sequence(to_timestamp_ntz(x), to_timestamp_ntz(y), INTERVAL 1 DAY) e, sequence(date(x), y, make_interval(0, 0, 0, 0, 24)) f FROM VALUES (TIMESTAMP '2024-03-29 02:30:00', TIMESTAMP '2024-04-01 03:00:00'), (NULL, NULL) AS t(x, y);
