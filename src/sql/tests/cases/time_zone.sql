--set spark.sql.session.timeZone=America/Los_Angeles
--set spark.sql.ansi.enabled=true
-- Around the hour that is skipped in March, and the one that is repeated in November.
CREATE TEMP VIEW times AS SELECT s, CAST(s AS TIMESTAMP) ts, CAST(s AS TIMESTAMP_NTZ) n FROM VALUES ('2024-03-09 02:30:00'), ('2024-03-10 01:59:59'), ('2024-03-10 02:30:00'), ('2024-11-02 01:30:00'), ('2024-11-03 01:30:00'), ('2024-11-03 01:30:00-08:00'), ('2024-11-04 01:30:00'), ('2024-06-01 03:00:00Z'), ('1850-01-01 00:00:00'), ('2200-07-01 12:00:00') AS t(s);
SELECT s, ts, n, unix_seconds(ts), CAST(ts AS STRING), CAST(ts AS DATE), CAST(ts AS TIMESTAMP_NTZ), unix_seconds(CAST(n AS TIMESTAMP)), ts = n FROM times;
SELECT s, hour(ts), minute(ts), second(ts), day(ts), hour(n), extract(SECOND FROM ts), unix_seconds(CAST(CAST(ts AS DATE) AS TIMESTAMP)) FROM times;
SELECT s, unix_seconds(ts + INTERVAL 1 DAY) a, unix_seconds(ts + INTERVAL 24 HOURS) b, unix_seconds(ts + INTERVAL 23 HOURS) c, unix_seconds(ts - INTERVAL 1 DAY) d, unix_seconds(ts + INTERVAL 8 MONTHS) e, n + INTERVAL 1 DAY f, unix_seconds(ts + CAST('24 hours' AS INTERVAL)) g FROM times;
SELECT s, ts - TIMESTAMP '2024-03-01' a, n - TIMESTAMP_NTZ '2024-03-01' b, ts - n c, n - ts d, timestampdiff(HOUR, TIMESTAMP '2024-03-01', ts) e, timestampdiff(MINUTE, TIMESTAMP_NTZ '2024-03-01', n) f, months_between(ts, TIMESTAMP '2024-03-01') g FROM times;
SELECT s, unix_seconds(timestampadd(HOUR, 24, ts)) a, unix_seconds(timestampadd(DAY, 1, ts)) b, unix_seconds(timestampadd(MINUTE, 60, ts)) c, timestampadd(HOUR, 24, n) d, unix_seconds(timestampadd(SECOND, 86400, ts)) e FROM times;
SELECT s, unix_seconds(date_trunc('hour', ts)) a, unix_seconds(date_trunc('day', ts)) b, unix_seconds(date_trunc('month', ts)) c, unix_seconds(date_trunc('minute', ts)) d FROM times;
SELECT TIMESTAMP '2024-01-01 00:00:00Z', CAST(0 AS TIMESTAMP), TIMESTAMP 'epoch', DATE 'epoch', array(TIMESTAMP '2024-01-01'), DATE '2024-03-10' + INTERVAL 3 HOURS AS later, DATE '2024-03-11' - DATE '2024-03-10' AS gap;
SELECT CAST(9223372036854775807L AS TIMESTAMP), CAST(-9223372036854775808L AS TIMESTAMP);
