-- Joins.
--set spark.sql.ansi.enabled=true
CREATE TEMP VIEW l (k, a) AS VALUES (1, 'l1'), (2, 'l2'), (2, 'l3'), (NULL, 'l4');
CREATE TEMP VIEW r (k, b) AS VALUES (2, 'r1'), (3, 'r2'), (NULL, 'r3');

-- JOIN
SELECT * FROM l JOIN r ON l.k = r.k;
SELECT * FROM l JOIN r USING (K);
SELECT * FROM l JOIN r ON l.k <=> r.k;
SELECT * FROM l JOIN r ON l.k < r.k;
SELECT * FROM l JOIN r ON l.k = r.k AND a = 'l2' AND b <> 'r9';
SELECT * FROM l JOIN r ON false;
SELECT * FROM l JOIN r;

-- LEFT JOIN
SELECT * FROM l LEFT JOIN r ON l.k = r.k;
SELECT * FROM l LEFT JOIN r USING (K);
SELECT * FROM l LEFT JOIN r ON l.k <=> r.k;
SELECT * FROM l LEFT JOIN r ON l.k < r.k;
SELECT * FROM l LEFT JOIN r ON l.k = r.k AND a = 'l2' AND b <> 'r9';
SELECT * FROM l LEFT JOIN r ON false;
SELECT * FROM l LEFT JOIN r;

-- RIGHT OUTER JOIN
SELECT * FROM l RIGHT OUTER JOIN r ON l.k = r.k;
SELECT * FROM l RIGHT OUTER JOIN r USING (K);
SELECT * FROM l RIGHT OUTER JOIN r ON l.k <=> r.k;
SELECT * FROM l RIGHT OUTER JOIN r ON l.k < r.k;
SELECT * FROM l RIGHT OUTER JOIN r ON l.k = r.k AND a = 'l2' AND b <> 'r9';
SELECT * FROM l RIGHT OUTER JOIN r ON false;
SELECT * FROM l RIGHT OUTER JOIN r;

-- FULL JOIN
SELECT * FROM l FULL JOIN r ON l.k = r.k;
SELECT * FROM l FULL JOIN r USING (K);
SELECT * FROM l FULL JOIN r ON l.k <=> r.k;
SELECT * FROM l FULL JOIN r ON l.k < r.k;
SELECT * FROM l FULL JOIN r ON l.k = r.k AND a = 'l2' AND b <> 'r9';
SELECT * FROM l FULL JOIN r ON false;
SELECT * FROM l FULL JOIN r;

-- LEFT SEMI JOIN
SELECT * FROM l LEFT SEMI JOIN r ON l.k = r.k;
SELECT * FROM l LEFT SEMI JOIN r USING (K);
SELECT * FROM l LEFT SEMI JOIN r ON l.k <=> r.k;
SELECT * FROM l LEFT SEMI JOIN r ON l.k < r.k;
SELECT * FROM l LEFT SEMI JOIN r ON l.k = r.k AND a = 'l2' AND b <> 'r9';
SELECT * FROM l LEFT SEMI JOIN r ON false;
SELECT * FROM l LEFT SEMI JOIN r;

-- ANTI JOIN
SELECT * FROM l ANTI JOIN r ON l.k = r.k;
SELECT * FROM l ANTI JOIN r USING (K);
SELECT * FROM l ANTI JOIN r ON l.k <=> r.k;
SELECT * FROM l ANTI JOIN r ON l.k < r.k;
SELECT * FROM l ANTI JOIN r ON l.k = r.k AND a = 'l2' AND b <> 'r9';
SELECT * FROM l ANTI JOIN r ON false;
SELECT * FROM l ANTI JOIN r;

-- Names in joins
SELECT * FROM l CROSS JOIN r ON l.k = r.k;
SELECT * FROM l, r WHERE l.k = r.k OR a = 'l1';
SELECT * FROM l NATURAL JOIN r;
SELECT * FROM l NATURAL FULL JOIN r;
SELECT * FROM VALUES (1), (2) AS l(k) NATURAL JOIN VALUES (1) AS r(K);
SELECT * FROM VALUES (1), (2) AS l(a) NATURAL LEFT JOIN VALUES (1) AS r(b);
SELECT k, l.k, r.k FROM l FULL JOIN r USING (k);
SELECT r.*, l.* FROM l LEFT JOIN r USING (k);
SELECT r.*, l.* FROM l RIGHT JOIN r USING (k);
SELECT a FROM l LEFT JOIN r USING (k) WHERE r.k IS NULL ORDER BY l.k;
SELECT * FROM l FULL JOIN r USING (k) FULL JOIN VALUES (3L, true), (4L, false) AS m(k, c) USING (k);
SELECT * FROM VALUES (1, 2, 3) AS l(a, b, c) JOIN VALUES (3, 1, 9) AS r(c, a, d) USING (c, a);
SELECT * FROM l JOIN r USING (a);
SELECT k FROM l JOIN r ON l.k = r.k;
SELECT b FROM l SEMI JOIN r ON l.k = r.k;
SELECT * FROM l JOIN r ON l.k;
SELECT * FROM l JOIN r ON max(l.k) = 1;
SELECT * FROM range(2) t, range(2) t;
SELECT * FROM range(2) a, range(2) b JOIN range(3) c ON a.id + b.id = c.id;
SELECT * FROM range(2) a, range(2) b RIGHT JOIN range(3) c ON b.id = c.id;
SELECT * FROM range(3) a LEFT JOIN (range(3) b JOIN range(2) c ON b.id = c.id) ON a.id = b.id;
SELECT j.a, j.b FROM (l JOIN r USING (k)) AS j;
SELECT * FROM VALUES ('01'), ('2') AS l(s) JOIN VALUES (1.0), (2.5) AS r(d) ON s = d;
SELECT a, one FROM l LEFT JOIN (SELECT *, 1 AS one FROM r) USING (k);
SELECT * FROM (SELECT count(*) FROM range(2)), (SELECT count(*) FROM range(3));

-- NULL-safe keys beside ordinary ones
SELECT * FROM VALUES (1, NULL), (NULL, 1), (1, 1) AS l(a, b) JOIN VALUES (1, NULL), (NULL, 1), (1, 1) AS r(a, b) ON l.a <=> r.a WHERE l.b = r.b;
SELECT * FROM VALUES (1, NULL), (NULL, 1), (1, 1) AS l(a, b) JOIN VALUES (1, NULL), (NULL, 1), (1, 1) AS r(a, b) ON l.a <=> r.a AND l.b = r.b;
SELECT * FROM VALUES (1), (NULL) AS a(x) JOIN VALUES (1), (NULL) AS b(x) ON a.x <=> b.x JOIN VALUES (1), (NULL) AS c(x) ON b.x = c.x;
SELECT * FROM VALUES (1), (NULL) AS a(x) JOIN VALUES (1), (NULL) AS b(x) ON a.x = b.x JOIN VALUES (1), (NULL) AS c(x) ON b.x <=> c.x;
SELECT * FROM VALUES (1), (NULL) AS a(x) JOIN VALUES (1), (NULL) AS b(x) ON a.x <=> b.x, VALUES (1), (NULL) AS c(x) WHERE b.x <=> c.x;
SELECT * FROM VALUES (1, NULL), (1, 1) AS l(a, b) LEFT JOIN VALUES (1, NULL), (1, 1) AS r(a, b) ON l.a <=> r.a WHERE l.b = r.b;
SELECT * FROM (SELECT l.b AS x, r.b AS y FROM VALUES (1, NULL), (1, 1) AS l(a, b) JOIN VALUES (1, NULL), (1, 1) AS r(a, b) ON l.a <=> r.a) WHERE x = y;
