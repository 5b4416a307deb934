--set spark.sql.session.timeZone=Europe/Berlin
-- Writing
CREATE TEMP VIEW times AS SELECT * FROM VALUES (TIMESTAMP '2024-02-29 13:05:06.789012'), (TIMESTAMP '2024-10-27 00:30:00Z'), (TIMESTAMP '2024-10-27 01:30:00Z'), (TIMESTAMP '1969-12-31 23:59:59.5Z'), (TIMESTAMP '0001-01-01'), (TIMESTAMP '-0044-03-15 12:00:00'), (TIMESTAMP '12345-07-08 00:00:09'), (NULL) AS t(ts);
SELECT ts, date_format(ts, 'yyyy-MM-dd HH:mm:ss.SSS'), date_format(ts, 'y yy yyy yyyyy M MMM MMMM L LLL d D DDD'), date_format(ts, 'G GGGG y E EEEE F Q QQ QQQ QQQQ qqq'), date_format(ts, "h 'o''clock' a K k m s S SSSSSSSSS"), date_format(ts, 'X XX XXX XXXXX x Z ZZZZ ZZZZZ O OOOO VV'), date_format(ts, ''), date_format(ts, 'yyyy[-MM] é') FROM times;
SELECT ts, date_format(CAST(ts AS DATE), 'yyyyMMddHH'), date_format(CAST(ts AS TIMESTAMP_NTZ), 'HH:mm XXX'), date_format(CAST(ts AS STRING), 'd/M'), date_format(ts, NULL), unix_timestamp(ts), to_unix_timestamp(CAST(ts AS DATE)), unix_timestamp(CAST(ts AS TIMESTAMP_NTZ), NULL), from_unixtime(unix_timestamp(ts)), from_unixtime(unix_timestamp(ts), 'yy.D') FROM times;
SELECT p, date_format(TIMESTAMP '2024-03-04 05:06:07', p), from_unixtime('86400', p), from_unixtime(9223372036854775807, p), from_unixtime(-1.9, p) FROM VALUES ('yyyy'), ('yyyy'), ('HH:mm'), (NULL) AS t(p);
SELECT date_format(NULL, 'b'), to_date(NULL, 'b'), to_timestamp(DATE '2024-01-01', 'b'), unix_timestamp() > 1700000000, current_timezone();

-- Reading
CREATE TEMP VIEW texts AS SELECT * FROM VALUES ('2024-03-31 02:30:00', 'yyyy-MM-dd HH:mm:ss'), ('2024-10-27 02:30', 'yyyy-MM-dd HH:mm'), ('20240229', 'yyyyMMdd'), ('4/7/99', 'M/d/yy'), ('15 mar 2021 07:08 PM', 'dd MMM yyyy hh:mm a'), ('2021-366', 'yyyy-DDD'), ('2020-366', 'yyyy-DDD'), ('2024-01-02T03:04:05.6+05:30', "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"), ('2024-01-02 Asia/Tokyo', 'yyyy-MM-dd VV'), ('1969-12-31 23:59:59.5Z', 'yyyy-MM-dd HH:mm:ss.SX'), ('2023-02-29', 'yyyy-MM-dd'), ('2024-1-2', 'yyyy-MM-dd'), ('2024-01-02 ', 'yyyy-MM-dd'), ('24:00', 'HH:mm'), ('12', 'HH[:mm]'), ('44 BC', 'y G'), ('', ''), ('x', NULL), (NULL, 'y') AS t(s, p);
SELECT s, p, try_to_timestamp(s, p), try_to_date(s, p) FROM texts;
SELECT s, p, to_timestamp(s, p), to_timestamp_ltz(s, p), to_timestamp_ntz(s, p), to_date(s, p), unix_timestamp(s, p), to_unix_timestamp(s, p) FROM texts WHERE try_to_timestamp(s, p) IS NOT NULL;
SELECT to_timestamp(s, p), to_timestamp_ntz(s, p), to_date(s, p), unix_timestamp(s, p) FROM texts;
SELECT ts, to_timestamp_ntz(ts, 'y'), to_timestamp(CAST(ts AS TIMESTAMP_NTZ), 'y'), to_date(CAST(ts AS TIMESTAMP_NTZ), 'y'), to_timestamp_ntz(CAST(ts AS DATE), 'y'), to_date(ts, NULL) FROM times;
SELECT to_date(20240102, 'yyyyMMdd'), try_to_timestamp(1e20), try_to_timestamp(true), try_to_timestamp(CAST('nan' AS DOUBLE)), try_to_date(2024), unix_timestamp('2024-01-02 03:04:05'), unix_timestamp(NULL);
SELECT try_to_timestamp('+300000', 'yyyy');
SELECT to_timestamp(1, 'y');
SELECT unix_timestamp(2024, 'y');

-- Names of zones
SELECT ts, date_format(ts, 'EEE MMM dd HH:mm:ss zzz yyyy'), date_format(ts, 'zzzz') FROM times;
SELECT to_json(array(TIMESTAMP '2024-01-15', TIMESTAMP '2024-07-15', TIMESTAMP '1988-07-15'), map('timeZone', 'Europe/Dublin', 'timestampFormat', 'z zzzz')), to_json(array(TIMESTAMP '2024-07-15', TIMESTAMP '1988-07-15'), map('timeZone', 'Asia/Shanghai', 'timestampFormat', 'z zzzz')), to_json(array(TIMESTAMP '2024-07-15'), map('timeZone', '-03:30', 'timestampFormat', 'z zzzz'));
SELECT z, to_timestamp(concat('2024-07-15 12 ', z), 'yyyy-MM-dd HH z'), to_timestamp(concat(z, ' 1975-01-15'), 'zzz yyyy-MM-dd') FROM (SELECT explode(split('UTC gmt Z EST EDT ET CST CDT CT MST MDT pst PDT PT CET CEST EET EEST WET WEST AKST AKDT AST ADT NST NDT HST MSK JST KST HKT SGT AEST AEDT NZST NZDT +01:00 GMT-03:30 Asia/Kolkata', ' ')) AS z);
--refused
SELECT try_to_timestamp('2024 YAKT', 'yyyy z');
--refused
SELECT date_format(ts, 'vvvv') FROM times;

-- Patterns that are not allowed
SELECT date_format(DATE '2024-01-01', 'YYYY-MM');
SELECT date_format(DATE '2024-01-01', 'e');
SELECT date_format(DATE '2024-01-01', 'n');
SELECT date_format(DATE '2024-01-01', 'MMMMM');
SELECT date_format(DATE '2024-01-01', 'QQQQQ');
SELECT date_format(DATE '2024-01-01', 'ddd #');
SELECT date_format(DATE '2024-01-01', 'yyyy-MM-ddTHH');
SELECT date_format(DATE '2024-01-01', "yyyy'");
SELECT try_to_date('Mon', 'E');
SELECT try_to_timestamp('1', 'Q');
SELECT to_timestamp_ntz('2024', 'YYYY');

-- From fields
CREATE TEMP VIEW fields AS SELECT * FROM VALUES (2024, 3, 31, 2, 30, 1.5, 'Europe/London'), (2024, 10, 27, 2, 30, 0.000001, 'PST'), (1999, 12, 31, 23, 59, 60, '+05:30'), (-5, 1, 1, 0, 0, 59.9999994, 'UTC'), (2024, 1, 1, 0, 0, 4294.967297, 'Z'), (2024, 1, 1, 0, NULL, 0, 'Z'), (2024, 1, 1, 0, 0, 0, NULL) AS t(y, mo, d, h, mi, s, z);
SELECT *, make_timestamp(y, mo, d, h, mi, s), make_timestamp(y, mo, d, h, mi, s, z), make_timestamp_ltz(y, mo, d, h, mi, s, z), make_timestamp_ntz(y, mo, d, h, mi, s), try_make_timestamp(y, mo, d, h, mi, s, z), try_make_timestamp_ltz(y, mo, d + 1, h, mi, s), try_make_timestamp_ntz(y, mo, d, h + 1, mi, s - 1) FROM fields;
SELECT make_timestamp('2024', 1.9, 1L, '1', 1Y, '1.25'), make_timestamp(2024, 1, 1, 1, 1, 1e0), make_timestamp(NULL, 1, 1, 1, 1, 1);
SELECT make_timestamp(2024, 1, 1, 1, 1, 60.5);
SELECT make_timestamp(2024, 2, 30, 1, 1, 1);
SELECT make_timestamp(2147483647, 1, 1, 1, 1, 1), make_date(2147483647, 1, 1);
SELECT make_timestamp(2024, 1, 1, 1, 1, 1e12);
SELECT make_date(9999999, 1, 1);
SELECT try_make_timestamp(300000, 1, 1, 1, 1, 1);
SELECT try_make_timestamp(2024, 1, 1, 1, 1, 1, 'nowhere');
SELECT make_timestamp_ntz(2024, 1, 1, 1, 1, 1, 'UTC');
SELECT make_timestamp(2024, 1, 1, 1);
SELECT d, make_timestamp(d), make_timestamp(d, NULL), make_timestamp(d, TIME '2:30:00.25'), try_make_timestamp(d, TIME '1:02 PM', 'Asia/Tokyo'), make_timestamp_ltz(d, TIME '12:00 am'), try_make_timestamp_ltz(d, TIME 'T7', 'UTC'), make_timestamp_ntz(d, TIME '23:59:59.999999'), try_make_timestamp_ntz(d, TIME '0:0') FROM VALUES (DATE '2024-03-31'), (NULL) AS t(d);
SELECT make_timestamp('2024-01-01');
SELECT make_timestamp(DATE '2024-01-01', '10:00');
SELECT make_timestamp(DATE '2024-01-01', TIME '24:00');

-- Other zones
SELECT ts, z, convert_timezone(z, ts), convert_timezone(z, 'America/New_York', ts), from_utc_timestamp(ts, z), to_utc_timestamp(ts, z) FROM times, VALUES ('Australia/Lord_Howe'), ('-18:00'), (NULL) AS t(z);
SELECT convert_timezone('Europe/Berlin', 'UTC', '2024-03-31 02:30'), convert_timezone('UTC', DATE '2024-01-01');
SELECT convert_timezone('nowhere', TIMESTAMP_NTZ '2024-01-01');
SELECT z, count(DISTINCT shift), sum(shift), sum(shift * day) FROM (SELECT z, id AS day, unix_seconds(from_utc_timestamp(timestamp_seconds(id * 190000), z)) - id * 190000 AS shift FROM range(-4000, 24000, 3), VALUES ('America/Sao_Paulo'), ('Africa/Cairo'), ('Europe/Dublin'), ('Pacific/Apia') AS t(z)) GROUP BY z;

-- The first and the last instants, whose wall clocks are past 64 bits
SELECT hour(t), to_date(t), try_add(t, INTERVAL -1 DAY), try_add(t, INTERVAL 1 MONTH), try_subtract(t, t), timestampdiff(YEAR, t, TIMESTAMP '2000-01-01'), CAST(CAST(t AS STRING) AS TIMESTAMP) = t FROM VALUES (timestamp_micros(9223372036854775807)), (timestamp_micros(-9223372036854775808)) AS t(t);

-- The type TIME is switched off
SELECT CAST('10:00' AS TIME);
SELECT make_time(1, 2, 3);
SELECT time('10:00');
