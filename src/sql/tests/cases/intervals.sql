-- From fields
SELECT make_interval(), make_interval(1), make_interval(1, 2, 3, 4, 5, 6, 7.000008), make_interval('1', -13.9, 0, 0, -25), make_interval(1, NULL), try_make_interval(0, 1), try_make_interval(2147483647), make_dt_interval(), make_dt_interval(1, -2, 3, '4.5'), make_ym_interval(), make_ym_interval(-1, 14);
SELECT make_interval(0, 0, 2147483647);
SELECT make_dt_interval(2147483647);
SELECT make_ym_interval(178956970, 8);
SELECT make_interval(true);
SELECT try_make_interval();

-- Calendar intervals
CREATE TEMP VIEW spans AS SELECT id, make_interval(y, 5, 0, d, h, 7, 8.9) AS i FROM VALUES (1, 1, 3, 30), (2, -2, -45, -1), (3, NULL, 0, 0) AS t(id, y, d, h);
SELECT id, i * 2, 1.5 * i, i / 7, i / -0.25, i * '3', i * NULL, -i, +i, i + i, i - make_interval(1), try_multiply(i, 1e10), try_divide(i, 0), CAST(i AS STRING), CAST(CAST(i AS STRING) AS INTERVAL) FROM spans;
SELECT id, extract(YEAR FROM i), extract(MONTH FROM i), extract(DAY FROM i), extract(HOUR FROM i), date_part('min', i), extract(SECOND FROM i), TIMESTAMP '2024-01-31 12:00' + i, i + TIMESTAMP_NTZ '2024-01-31', '2024-01-31' - i, DATE '2024-01-31' + make_interval(0, id, 0, id) FROM spans;
SELECT id, DATE '2024-01-31' + i FROM spans;
SELECT i / 0 FROM spans;
SELECT make_interval(1) * 1e10;
SELECT make_interval(0, 2147483647) + make_interval(0, 1);
SELECT -make_interval(0, -2147483648);
SELECT extract(WEEK FROM i) FROM spans;
SELECT date_part(CAST(id AS STRING), i) FROM spans;
SELECT date_part(1, i) FROM spans;
SELECT abs(i) FROM spans;

-- Time windows
CREATE TEMP VIEW events AS SELECT k, CAST(t AS TIMESTAMP) AS t, v FROM VALUES ('a', '2024-01-01 00:00', 1), ('a', '2024-01-01 00:04:59.999999', 2), ('a', '2024-01-01 00:09:59.999999', 3), ('a', '2024-01-01 00:15', 4), ('a', '2024-01-01 00:15', 5), ('b', '2024-01-01 00:01', 6), ('b', '1969-12-31 23:58', 7), ('b', NULL, 8), (NULL, '2024-01-01 00:02', 9) AS e(k, t, v);
SELECT k, window.start, window.end, sum(v) FROM events GROUP BY k, window(t, '5 minutes') ORDER BY k, start;
SELECT window, count(*) FROM events GROUP BY window(t, '10 minutes', '5 minutes') HAVING count(*) > 1;
SELECT window(t, '10 minutes', '4 minutes', '-1 minute'), max(v) FROM events GROUP BY 1;
SELECT v, window(CAST(t AS TIMESTAMP_NTZ), '1 week', '1 week', '4 days') FROM events;
SELECT v, window(CAST(t AS STRING), 7000000, 3000000).start FROM events;
SELECT window.start, window_time(window), n FROM (SELECT window, count(*) AS n FROM events GROUP BY window(t, '5 minutes'));
SELECT window(window, '1 hour').end, sum(n) FROM (SELECT window, count(*) AS n FROM events GROUP BY window(t, '5 minutes')) GROUP BY 1;
SELECT k, session_window.start, session_window.end, sum(v) FROM events GROUP BY k, session_window(t, '5 minutes');
SELECT session_window, count(*) FROM events GROUP BY session_window(t, CASE WHEN v = 1 THEN '20 minutes' WHEN v = 6 THEN '-1 minute' WHEN v < 9 THEN '1 second' END);
SELECT v, session_window(t, make_interval(0, 1)) FROM events;
SELECT v, session_window(t, 'soon') FROM events;
SELECT t FROM events GROUP BY window(t, '5 minutes');
SELECT window(t, 'soon') FROM events;
SELECT window(t, '1 month') FROM events;
SELECT window(t, k) FROM events;
SELECT window(v, '1 day') FROM events;
SELECT window(t, '0 days') FROM events;
SELECT window(t, '1 hour', '2 hours') FROM events;
SELECT window(t, '2 hours', '1 hour', '1 hour') FROM events;
SELECT window(t, '1 hour'), window(t, '2 hours') FROM events;
SELECT session_window(t, INTERVAL 5 MINUTES) FROM events;
SELECT window_time(t) FROM events;
SELECT window_time(named_struct('start', t, 'end', t)) FROM events;
--refused
SELECT v FROM events WHERE window(t, '1 hour').start < t;

-- Operands of other types
SELECT try_add('soon', INTERVAL 1 DAY), try_subtract('2024-01-01', make_interval(1));
SELECT NULL + make_interval(1);
SELECT try_multiply(INTERVAL 1 DAY, CAST(s AS INT)), try_add(CAST(s AS DATE), 1) FROM VALUES ('x'), ('2024') AS t(s);
SELECT INTERVAL '-178956970-8' YEAR TO MONTH div INTERVAL -1 MONTH, INTERVAL '-106751991 04:00:54.775808' DAY TO SECOND div INTERVAL -1 MICROSECOND;
SELECT timestampdiff(DAYOFYEAR, '2020', '2021');
SELECT window FROM events GROUP BY window(t, 'soon');
