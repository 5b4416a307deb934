-- Generators, lateral joins and named arguments.
CREATE TEMP VIEW g AS SELECT * FROM VALUES (1, array(10, 20), map('a', 1, 'b', NULL), array(struct(1 AS x, 'p' AS y), NULL)), (2, array(), map(), array()), (3, NULL, NULL, NULL), (4, array(NULL, 20), map('c', 3), array(struct(2 AS x, 'q' AS y))) AS t(id, a, m, s);
CREATE TEMP VIEW n AS SELECT * FROM VALUES (1, 5), (1, 6), (2, 7), (NULL, 8) AS t(k, v);

-- In a select list
SELECT id, explode(a) FROM g;
SELECT id, explode_outer(m) FROM g;
SELECT posexplode(a) AS (p, e), id FROM g;
SELECT id, posexplode_outer(m) (p, k, v) FROM g;
SELECT id, inline(s) FROM g;
SELECT id, inline_outer(s) FROM g;
SELECT explode(a) AS x, explode(a) AS y FROM g;
SELECT explode(a) AS x, x + 1 FROM g;
SELECT explode(array(a, a)) AS x, explode(x) AS y FROM g;
SELECT DISTINCT explode(a) AS x FROM g ORDER BY x DESC;
SELECT explode(a) AS x, count(*) OVER () AS c FROM g;
SELECT k, explode(array(min(v), max(v))) FROM n GROUP BY k;
SELECT explode(array(count(*), sum(v))) FROM n;
SELECT explode(array(k, 1)), count(*) OVER () AS c FROM n GROUP BY k;
SELECT id, stack(2, id, 'a', NULL, 'b') FROM g;
SELECT stack(2, 1, 2, 3), stack(3, 'x') AS z;
SELECT explode(collection => array(1)), inline(input => array(struct(2 AS b)));
SELECT stack(2, 1, 'a');
SELECT stack(0, 1);
SELECT stack(id, 1) FROM g;
SELECT stack(1L, 1);
SELECT stack(1);
SELECT explode(NULL);
SELECT inline(array(1));
SELECT explode(a) + 1 FROM g;
SELECT explode(explode(array(a))) FROM g;
SELECT explode(m) AS x FROM g;
SELECT id AS (x, y) FROM g;
SELECT id FROM g WHERE explode(a) > 1;
SELECT explode(array(min(v))), explode(array(max(v))) FROM n;
SELECT a AS b, explode(b) FROM g;
SELECT explode(input => array(1));
SELECT explode(array(1), collection => array(1));
SELECT abs(x => 1);
SELECT variant_explode(parse_json('[1]'));

-- LATERAL VIEW
SELECT * FROM g LATERAL VIEW explode(a) e;
SELECT id, E.x, k, v FROM g LATERAL VIEW OUTER explode(a) e AS x LATERAL VIEW explode(m) f k, v WHERE id < 4;
SELECT e.*, count(*) FROM g LATERAL VIEW OUTER inline(s) e GROUP BY ALL;
SELECT x LATERAL VIEW explode(array(1, 2)) e AS x;
FROM g SELECT id, x LATERAL VIEW posexplode(a) e AS p, x WHERE p = 1;
SELECT * FROM g LATERAL VIEW abs(id) e;
SELECT * FROM g LATERAL VIEW variant_explode(parse_json('[1]')) e;
SELECT * FROM g LATERAL VIEW explode(a) e AS x, y;

-- In FROM
SELECT * FROM explode(array(1, 2)), posexplode_outer(map('a', 1)) AS t(p, k, v);
SELECT * FROM stack(2, 1, 2, 3, 4) AS t(a, b) JOIN inline(array(struct(3 AS a))) USING (a);
SELECT * FROM explode_outer(collection => CAST(NULL AS ARRAY<INT>));
SELECT * FROM explode(array(1)) AS t(a, b);
SELECT * FROM g, explode(a);
SELECT id, (SELECT max(col) FROM explode(a)) AS top, EXISTS (SELECT 1 FROM explode(a) WHERE col = 10) AS ten FROM g;

-- Lateral joins
SELECT id, col FROM g, LATERAL explode(a);
SELECT id, t.* FROM g LEFT JOIN LATERAL posexplode(a) t(p, x);
SELECT id, key FROM g LEFT JOIN LATERAL explode(m) ON true;
SELECT id, x FROM g LEFT JOIN LATERAL explode(a) t(x) ON x > 10;
SELECT id, key FROM g LEFT JOIN LATERAL explode(m) ON value > 1;
SELECT id, x FROM g JOIN LATERAL explode(a) t(x) ON x > 10 * id;
SELECT id, b, c FROM g, LATERAL (SELECT id + 1 AS b), LATERAL (SELECT b * id AS c WHERE b > 2);
SELECT id, b FROM g LEFT JOIN LATERAL (SELECT 7 AS b WHERE id > 2);
SELECT * FROM n, LATERAL (SELECT n.*) r;
SELECT id, v FROM g, LATERAL (SELECT v FROM n WHERE k = id);
SELECT id, v FROM g LEFT JOIN LATERAL (SELECT v FROM n WHERE k <= id ORDER BY v DESC LIMIT 2) ON v < 7;
SELECT id, c, total FROM g, LATERAL (SELECT count(*) AS c, sum(v) AS total FROM n WHERE k = id);
SELECT id, c FROM g LEFT JOIN LATERAL (SELECT count(*) AS c FROM n WHERE k = id HAVING c < 2);
SELECT id, x FROM g, LATERAL (SELECT v AS x FROM n WHERE k = id UNION SELECT id EXCEPT SELECT 5);
SELECT id, v, r FROM g, LATERAL (SELECT v, rank() OVER (ORDER BY v DESC) AS r FROM n WHERE k >= id);
SELECT id, x FROM g, LATERAL (SELECT explode(array(v, k)) AS x FROM n WHERE k = id);
SELECT id, y FROM g, LATERAL (SELECT y FROM (SELECT id + 1 AS x), LATERAL (SELECT x * 2 AS y));
SELECT id, p, q FROM g, LATERAL (WITH w AS (SELECT v FROM n WHERE k = id) SELECT a.v AS p, b.v AS q FROM w a, w b);
SELECT id, v FROM g CROSS JOIN LATERAL (SELECT v FROM n WHERE v = 8);
SELECT * FROM g RIGHT JOIN LATERAL (SELECT id);
SELECT * FROM g JOIN LATERAL (SELECT id) USING (id);
SELECT * FROM g NATURAL JOIN LATERAL (SELECT id);
SELECT * FROM g, LATERAL n;
SELECT * FROM g, LATERAL (SELECT id + rand() AS r);

-- Aggregates of an outer query
SELECT k FROM n GROUP BY k HAVING EXISTS (SELECT 1 FROM g WHERE id = count(n.v) + 2) AND count(v) > 0;
SELECT k, max(v) FROM n GROUP BY k HAVING 3 IN (SELECT id FROM g WHERE id + 4 > max(n.v));
SELECT k FROM n GROUP BY k HAVING EXISTS (SELECT 1 FROM g GROUP BY id HAVING max(n.v + g.id) > 0);
SELECT id FROM g WHERE EXISTS (SELECT 1 FROM n a FULL JOIN (SELECT * FROM n WHERE k = id) b ON a.v = b.v);
SELECT * FROM n a LEFT JOIN n b ON EXISTS (SELECT 1 FROM g WHERE id = a.k + b.k);
-- The values of a column of `stack` must agree on which parts may be NULL.
SELECT stack(2, array(1), array(1, NULL));
SELECT stack(2, array(array(1)), array(array(1, NULL)));
SELECT stack(2, map(1, 2), map(1, CAST(NULL AS INT)));
SELECT stack(2, named_struct('a', 1), named_struct('a', CAST(NULL AS INT)));
SELECT stack(3, CAST(array(1) AS ARRAY<INT>), map(1, 2), array(1, NULL), map(3, 4), NULL);
SELECT stack(2, n, 1) FROM VALUES (NULL) AS t(n);
SELECT stack(2, 1, n) FROM VALUES (NULL) AS t(n);
SELECT stack(2, n, NULL) FROM VALUES (NULL) AS t(n);
SELECT stack(3, split(s, ','), array('a'), array(s)) FROM VALUES ('a,b') AS t(s);
