-- Subqueries in expressions.
--set spark.sql.ansi.enabled=true
CREATE TEMP VIEW c (id, g) AS VALUES (1, 'a'), (2, 'a'), (3, 'b'), (4, NULL), (NULL, 'b');
CREATE TEMP VIEW o (cust, g, x) AS VALUES (1, 'a', 5), (1, 'a', 7), (2, 'b', NULL), (3, 'b', 3), (NULL, 'b', 9);

-- Scalar
SELECT (SELECT 1), (SELECT max(x) FROM o) + 1 AS next, (SELECT 1 WHERE false) IS NULL AS none;
SELECT id FROM c WHERE id > (SELECT avg(cust) FROM o);
SELECT (SELECT (SELECT max(x) FROM o) + min(x) FROM o) AS nested;
SELECT (SELECT x FROM o) AS many;
SELECT (SELECT cust, x FROM o);
SELECT g, sum(id + (SELECT 1)) AS s FROM c GROUP BY g HAVING count(*) > (SELECT 1) ORDER BY s * (SELECT -1);
SELECT id, (SELECT max(x) FROM o WHERE cust = id) FROM c;
SELECT id, (SELECT count(*) FROM o WHERE cust = id) AS n FROM c;
SELECT id, (SELECT count(x) + 1 FROM o WHERE cust = id) AS n, (SELECT coalesce(sum(x), -1) FROM o WHERE cust = id) AS s FROM c;
SELECT id FROM c WHERE (SELECT count(*) FROM o WHERE cust = id) = 0;
SELECT id, (SELECT count(*) FROM o WHERE cust = id HAVING count(*) < 2) AS n FROM c;
SELECT id, (SELECT count(*) FROM o WHERE cust = id GROUP BY cust) AS n FROM c;
SELECT id, (SELECT max(x) IS NULL FROM o WHERE cust = id) AS n FROM c;
SELECT id, (SELECT count(DISTINCT x) FROM o WHERE cust = id) AS n FROM c;
SELECT id, (SELECT sum(x) FROM o WHERE cust < id) AS below, (SELECT count(*) FROM o WHERE cust < id OR o.g = c.g) AS n FROM c;
SELECT id, (SELECT sum(x) FROM o WHERE cust % 2 = id - 1 AND o.g = c.g) AS s FROM c;
SELECT id, (SELECT sum(x) FROM o WHERE cust <=> id) AS s FROM c;
SELECT id, (SELECT count(*) FROM o WHERE id > 2) AS n FROM c;
SELECT id, (SELECT id + 1) AS next FROM c;
SELECT id, (SELECT x FROM o WHERE cust = id) AS x FROM c WHERE id > 1;
SELECT id, (SELECT x FROM o WHERE cust = id) AS x FROM c;
SELECT id, (SELECT DISTINCT g FROM o WHERE cust = id) AS g FROM c;
SELECT id, (SELECT x FROM o WHERE cust = id ORDER BY x DESC LIMIT 1) AS top FROM c;
SELECT id, (SELECT g FROM o WHERE cust <= id ORDER BY x LIMIT 1) AS g FROM c;
SELECT id, (SELECT sum(n) FROM (SELECT count(*) AS n FROM o WHERE cust = id)) AS n FROM c;
SELECT id, (SELECT sum(x) FROM (SELECT x FROM o WHERE cust = id UNION ALL SELECT 100)) AS s FROM c;
SELECT id, (SELECT max(r) FROM (SELECT rank() OVER (ORDER BY x) AS r FROM o WHERE cust = id)) AS r FROM c;
SELECT id, (SELECT count(p.x) FROM o LEFT JOIN o p ON p.x > o.x AND p.cust = id) AS n FROM c;
SELECT sum((SELECT count(*) FROM o WHERE cust = id)) AS n FROM c;
SELECT (SELECT count(*) FROM o WHERE cust = id) AS n, count(*) FROM c GROUP BY 1;
SELECT id, (SELECT count(*) FROM o WHERE g = 'a') AS inner_wins FROM c;
SELECT (SELECT (SELECT max(x) FROM o WHERE cust = c.id) FROM range(1)) FROM c;

-- EXISTS
SELECT EXISTS (SELECT 1 FROM o), NOT EXISTS (SELECT * FROM o WHERE x > 99);
SELECT id FROM c WHERE EXISTS (SELECT * FROM o WHERE cust = id);
SELECT id FROM c WHERE NOT EXISTS (SELECT 1 FROM o WHERE cust = id AND x > id + 1);
SELECT id FROM c WHERE id = 4 OR EXISTS (SELECT 1 FROM o WHERE cust = id AND o.g <> c.g);
SELECT id, EXISTS (SELECT 1 FROM o WHERE cust = id), EXISTS (SELECT 1 FROM o WHERE cust > id) AS later FROM c;
SELECT id FROM c WHERE EXISTS (SELECT count(*) FROM o WHERE cust = id);
SELECT id FROM c WHERE EXISTS (SELECT 1 FROM o WHERE cust = id HAVING count(*) = 0);
SELECT id FROM c WHERE EXISTS (SELECT 1 FROM o WHERE cust = id GROUP BY g HAVING count(*) > 1);
SELECT id FROM c WHERE EXISTS (SELECT 1 FROM o WHERE cust = id LIMIT 1);
SELECT id FROM c WHERE EXISTS (SELECT 1 FROM o WHERE cust = id LIMIT 0);
SELECT id FROM c WHERE EXISTS (SELECT 1 FROM o WHERE id > 2);
SELECT id FROM c WHERE EXISTS (SELECT 1 FROM c d WHERE d.g = c.g AND d.id <> c.id);
SELECT id FROM c WHERE EXISTS (SELECT 1 FROM o WHERE cust = id AND NOT EXISTS (SELECT 1 FROM o p WHERE p.x > o.x AND p.g = o.g));
SELECT id FROM c WHERE EXISTS (SELECT 1 FROM o WHERE cust = id AND (x = 3 OR EXISTS (SELECT 1 FROM o p WHERE p.x < o.x AND p.cust = o.cust)));
SELECT id FROM c WHERE EXISTS (SELECT 1 FROM o JOIN range(9) r ON r.id = x WHERE cust = c.id);
SELECT g FROM c GROUP BY g HAVING EXISTS (SELECT 1 FROM o WHERE o.g = c.g AND x > 8);
WITH t AS (SELECT * FROM c) SELECT id FROM t WHERE EXISTS (SELECT 1 FROM t u WHERE u.id = t.id + 1);

-- IN
SELECT id FROM c WHERE id IN (SELECT cust FROM o);
SELECT id FROM c WHERE id NOT IN (SELECT cust FROM o);
SELECT id FROM c WHERE id NOT IN (SELECT cust FROM o WHERE cust IS NOT NULL);
SELECT id FROM c WHERE id NOT IN (SELECT cust FROM o WHERE false);
SELECT id FROM c WHERE NOT (id IN (SELECT 1));
SELECT id FROM range(5) WHERE id NOT IN (SELECT id FROM range(3));
SELECT r.id FROM range(3) r LEFT JOIN range(1) s ON r.id = s.id WHERE s.id NOT IN (SELECT id + 5 FROM range(3));
SELECT id, id IN (SELECT cust FROM o), id NOT IN (SELECT 1) AS other, id IN (SELECT 1 WHERE false) AS never FROM c;
SELECT id FROM c WHERE id = 1 OR id NOT IN (SELECT cust FROM o WHERE x = 3);
SELECT id FROM c WHERE (id IN (SELECT cust FROM o)) IS NULL;
SELECT 1 IN (SELECT cust FROM o) AS a, 9 IN (SELECT cust FROM o) AS b, NULL IN (SELECT 1) AS c;
SELECT id FROM c WHERE id IN (SELECT cust FROM o WHERE o.g = c.g);
SELECT id FROM c WHERE id NOT IN (SELECT cust FROM o WHERE o.g = c.g);
SELECT id, id IN (SELECT cust FROM o WHERE o.g = c.g) AS found FROM c;
SELECT id FROM c WHERE 0 IN (SELECT count(*) FROM o WHERE cust = id);
SELECT id FROM c WHERE (id, g) IN (SELECT cust, g FROM o);
SELECT id FROM c WHERE (id, g) NOT IN (SELECT cust, g FROM o);
SELECT id FROM c WHERE id IN (SELECT '1' UNION SELECT '03');
SELECT id FROM c WHERE id IN (SELECT x / 3 FROM o);
SELECT id FROM c WHERE id IN ((SELECT 1), 3);
SELECT id FROM c WHERE id IN (SELECT x FROM o WHERE x IS NOT NULL ORDER BY x LIMIT 1);
SELECT id FROM c WHERE (SELECT max(x) FROM o WHERE cust = id) IN (SELECT 7);
SELECT g FROM c GROUP BY g HAVING sum(id) IN (SELECT x FROM o);
SELECT id, NOT (id IN (SELECT cust FROM o) OR g = 'b') AS a, NOT (id NOT IN (SELECT cust FROM o)) AS b, NOT coalesce(id IN (SELECT cust FROM o), true) AS c, (id IN (SELECT cust FROM o)) = false AS d FROM c;
SELECT id FROM c WHERE NOT (id IN (SELECT cust FROM o WHERE x > 5) AND g = 'a');
SELECT id FROM c WHERE CASE WHEN id NOT IN (SELECT 1) THEN true ELSE g = 'b' END;
SELECT id, (id, g) IN (SELECT cust, g FROM o) AS a, (id, g) NOT IN (SELECT cust, g FROM o) AS b FROM c;
SELECT NULL NOT IN (SELECT 1) AS a, NULL IN (SELECT 1 WHERE false) AS b, NULL NOT IN (SELECT 1 WHERE false) AS c;
SELECT id, (id IN (SELECT cust FROM o)) IS FALSE AS a, (id IN (SELECT cust FROM o)) IS NOT TRUE AS b, (id IN (SELECT cust FROM o)) <> true AS c, (id IN (SELECT cust FROM o)) <> false AS d, false = (id IN (SELECT cust FROM o)) AS e, if((id IN (SELECT cust FROM o)), 1, 2) AS f, NOT if((id IN (SELECT cust FROM o)), true, false) AS g FROM c;
SELECT id FROM c WHERE (id IN (SELECT cust FROM o)) = false;
SELECT id FROM c WHERE (id IN (SELECT cust FROM o)) IS FALSE;
SELECT id FROM c WHERE id IN (SELECT cust, x FROM o);
SELECT id FROM c WHERE id IN (SELECT DATE '2024-01-01');

-- In joins
SELECT id, x FROM c JOIN o ON cust = id AND x = (SELECT max(x) FROM o p WHERE p.cust = 1);
SELECT id, x FROM c JOIN o ON cust = id AND EXISTS (SELECT 1 FROM o p WHERE p.x > o.x AND p.cust = o.cust);
SELECT id, x FROM c LEFT JOIN o ON cust = id AND x IN (SELECT id + 2 FROM c);
SELECT id, x FROM c LEFT JOIN o ON cust = id AND x > (SELECT min(x) FROM o);
