-- Literals
SELECT 1, -1, 2147483648, -2147483648, 9223372036854775808, 1Y, 1S, 1L, 1.5, 0.05, .5, 5., 00.10, 1e3, 1.5E-3, 2D, 2F, 15BD, 1E2BD, 0.0, 1e7, 0.00000001;
SELECT 128Y;
SELECT 9223372036854775808L;
SELECT 1e400;
SELECT 123456789012345678901234567890123456789;
SELECT 'a', true, NULL, X'0aff', DATE '2024-01-31', TIMESTAMP '2024-01-31 01:02:03.5', TIMESTAMP_NTZ '2024-01-31 01:02';

-- Result types
CREATE TEMP VIEW n AS SELECT * FROM VALUES (7Y, 7S, 7, 7L, 7.5F, 7.5D, 7.25, '7'), (-2Y, -3S, -4, -5L, -0.5F, -1.5D, -0.10, '-2'), (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL) AS t(b, s, i, l, f, d, m, t);
SELECT b + b, b + s, s + i, i + l, l + f, i + f, f + f, f + d, m + b, m + s, m + i, m + l, m + f, m + d, m + 1, m + 100L, m + 1Y, m + 1S, m + CAST(1 AS INT), m + (1 + 1) FROM n;
SELECT b - s, b * b, s * i, l * f, m * m, m * i, m * 10, 10 * m, m - 0.001, 1 - m, m * d FROM n;
SELECT b / b, i / l, f / f, i / f, d / i, m / m, m / i, i / m, m / 3, 3 / m, m / f FROM n;
SELECT b % b, i % s, l % b, f % f, d % i, m % m, m % i, i % m, m % 2, mod(i, 3), pmod(i, 3), pmod(i, -3), pmod(m, 2), pmod(d, 2), pmod(f, 2F), pmod(b, 3Y) FROM n;
SELECT b DIV b, i DIV 2, l DIV i, m DIV m, m DIV 2, i DIV m FROM n;
SELECT d DIV 2 FROM n;
SELECT -b, -i, -f, -m, +i, +m, abs(b), abs(l), abs(f), abs(m), negative(i), positive(i), - -i FROM n;
SELECT -t, +t, abs(t) FROM n;
SELECT t + i, i - t, t * d, t / i, t % l, t + m, t * f, t + b FROM n;
SELECT t + t FROM n;
SELECT t / t FROM n;
SELECT t DIV 2 FROM n;
SELECT '1.5' + 1;
SELECT 'a' * 1.5;
SELECT NULL + NULL, NULL * NULL, NULL / NULL, NULL % NULL, NULL DIV NULL, -NULL, abs(NULL);
SELECT i + NULL, NULL * m, i / NULL, m / NULL, NULL / m, NULL % f, i DIV NULL FROM n;
SELECT t + NULL FROM n;
SELECT true + 1;
SELECT true + true;
SELECT array(1) + array(1);
SELECT -true;
SELECT 16777217 / 1F, 16777217 + 0F;

-- Overflow
SELECT a + 1Y FROM VALUES (1Y), (127Y) AS t(a);
SELECT a * 2S FROM VALUES (1S), (32767S) AS t(a);
SELECT a + 1 FROM VALUES (1), (2147483647) AS t(a);
SELECT a - 1 FROM VALUES (1), (-2147483648) AS t(a);
SELECT a * a FROM VALUES (1L), (9223372036854775807L) AS t(a);
SELECT -a FROM VALUES (1), (-2147483648) AS t(a);
SELECT -a FROM VALUES (1Y), (-128Y) AS t(a);
SELECT abs(a) FROM VALUES (1L), (-9223372036854775808L) AS t(a);
SELECT abs(a) FROM VALUES (1S), (-32768S) AS t(a);
SELECT a DIV -1 FROM VALUES (1L), (-9223372036854775808L) AS t(a);
SELECT a DIV -1, a % -1, pmod(a, -1), pmod(-5, a), pmod(-1, 2147483647) FROM VALUES (1), (-2147483648) AS t(a);
SELECT a * a, a + a FROM VALUES (1e308), (-1e308) AS t(a);
SELECT a + b FROM VALUES (2147483647, NULL), (1, 1) AS t(a, b);

-- Division by zero
SELECT a / b FROM VALUES (1, 0), (4, 2) AS t(a, b);
SELECT a / b FROM VALUES (1.5, 0.0), (4.0, 2.0) AS t(a, b);
SELECT a / b FROM VALUES (1D, -0D), (4D, 2D) AS t(a, b);
SELECT a % b FROM VALUES (1, 0), (4, 3) AS t(a, b);
SELECT a % b FROM VALUES (1.5, 0.0), (4.0, 3.0) AS t(a, b);
SELECT a % b FROM VALUES (1F, 0F), (4F, 3F) AS t(a, b);
SELECT pmod(a, b) FROM VALUES (1, 0), (4, 3) AS t(a, b);
SELECT a DIV b FROM VALUES (1, 0), (4, 3) AS t(a, b);
SELECT a DIV b FROM VALUES (1.0, 0.0), (4.0, 3.0) AS t(a, b);
SELECT a / b, a % b, a DIV b FROM VALUES (NULL, 0), (4, NULL), (4, 2) AS t(a, b);
SELECT try_add(a, b), try_subtract(b, a), try_multiply(a, b), try_divide(a, b), try_mod(a, b) FROM VALUES (2147483647, 2), (9, 0), (-2147483648, 1) AS t(a, b);
SELECT try_add(a, a), try_multiply(a, a), try_divide(a, 0.1), try_divide(a, 0) FROM VALUES (99999999999999999999999999999999999999), (1) AS t(a);
SELECT try_divide(s, 2), try_multiply(s, 2), try_add(1.5, s) FROM VALUES ('4'), ('x') AS t(s);

-- Rows that a condition rules out raise no error
CREATE TEMP VIEW z AS SELECT id AS a, id % 3 AS b FROM range(7);
SELECT a FROM z WHERE b <> 0 AND a / b > 1;
SELECT a FROM z WHERE b = 0 OR a / b > 2;
SELECT a, b <> 0 AND a / b > 1, b = 0 OR a % b = 0 FROM z;
SELECT a FROM z WHERE a > 0 AND (b = 0 OR (a DIV b > 1 AND 1 / (a - 1) > 0));
SELECT CASE WHEN b <> 0 THEN a / b END, if(b = 0, -1, a DIV b), coalesce(a, 1 / b), nvl2(nullif(b, 0), a % b, 0) FROM z;
SELECT CASE WHEN a < 0 THEN 1 / 0 ELSE 1 END FROM z;
SELECT sum(CASE WHEN b <> 0 AND a / b > 1 THEN 1 ELSE 0 END), count_if(b <> 0 AND a / b > 1) FROM z;
SELECT v FROM (SELECT nullif(id % 3, 0) kind, if(id % 3 = 1, string(id), 'x') v FROM range(9)) WHERE kind = 1 AND CAST(v AS INT) > 1;
SELECT l.a, r.a FROM z l JOIN z r ON l.a = r.b AND l.b <> r.a AND 6 / (l.b - r.a) < 0;

-- Decimals at the limit of 38 digits
CREATE TEMP VIEW w AS SELECT CAST(a AS DECIMAL(38,18)) a, CAST(b AS DECIMAL(38,10)) b, CAST(c AS DECIMAL(38,0)) c, CAST(d AS DECIMAL(38,38)) d FROM VALUES ('1234567.123456789012345678', '1.0833333335', '3', '0.99999999999999999999999999999999999999'), ('-0.0000005', '-99999999999.9999999995', '-7', '-0.00000000000000000000000000000000000005'), ('99999999999999999999.999999999999999999', '3', '100000000000', '0.5') AS t(a, b, c, d);
SELECT a + a, a + b, a - b, a + c, c - d, d + d, a + d FROM w;
SELECT a * b, a * c, d * d, a * d, c * d, c * c FROM w;
SELECT a / b, a / c, c / a, d / a, d / d, b / c, d / c FROM w;
SELECT a % b, a % c, c % d, d % a, pmod(a, b), pmod(c, d), b DIV c FROM w;
SELECT a * a FROM w;
SELECT c / d FROM w;
SELECT a DIV 1 FROM w;
SELECT a + 1 FROM VALUES (99999999999999999999999999999999999999), (1) AS t(a);
SELECT a * a FROM VALUES (9223372036854775807BD), (9999999999999999999BD), (-9223372036854775808BD) AS t(a);
SELECT a * a FROM VALUES (10000000000000000000), (1) AS t(a);
SELECT p * (1 - d), p * (1 - d) * (1 + x), 100.00 * p / d, p / 7.0 FROM (SELECT CAST(p AS DECIMAL(15,2)) p, CAST(d AS DECIMAL(15,2)) d, CAST(x AS DECIMAL(15,2)) x FROM VALUES (9999999999999.99, -9999999999.99, 0.08), (901.5, 0.04, 0.02) AS t(p, d, x));

-- Bits
SELECT b & s, i | l, i ^ 5, ~b, ~l, bit_count(b), bit_count(l), bit_count(i > 0), i & NULL FROM n;
SELECT shiftleft(i, 2), shiftright(i, 1), shiftrightunsigned(i, 1), shiftleft(l, 65), shiftleft(i, -1), shiftrightunsigned(l, 60), shiftleft(b, 30), i << 1, i >> 1, shiftrightunsigned(l, 1) FROM n;
SELECT d & d FROM n;
SELECT t & 3 FROM n;
SELECT ~d FROM n;

-- Rounding
CREATE TEMP VIEW r AS SELECT a, CAST(a AS DOUBLE) d, CAST(a AS FLOAT) f, CAST(a AS INT) i FROM VALUES (2.5), (-2.5), (3.5), (1.005), (0.285), (-0.4), (99.995), (1250.0), (-15.0), (0.0), (NULL) AS t(a);
SELECT a, round(a), round(a, 2), round(a, 5), round(a, -1), round(a, -2), round(a, -6), bround(a), bround(a, 2), bround(a, -2) FROM r;
SELECT d, round(d), round(d, 2), round(d, -1), round(d, 20), bround(d), bround(d, 2), bround(d, -2), rint(d), round(f), round(f, 2), bround(f, 1) FROM r;
SELECT i, round(i), round(i, 1), round(i, -1), bround(i, -1), bround(i, -2), round(i, -20), round(i, NULL), round(a, NULL) FROM r;
SELECT a, floor(a), ceil(a), ceiling(d), floor(d), floor(f), floor(i), floor(a, 1), ceil(a, 2), ceiling(a, -1), floor(d, 1), ceil(f, 1), floor(i, -1), floor('1.5'), floor('1.55', 1), ceil(NULL) FROM r;
SELECT x, round(x), round(x, 2), round(x, -300), floor(x), ceil(x) FROM VALUES (1e300), (-1e-300), (double('NaN')), (double('-inf')), (0.49999999999999994D), (4503599627370497D) AS t(x);
SELECT round(a, -1) FROM VALUES (127Y), (1Y) AS t(a);
SELECT round(a, -1) FROM VALUES (9223372036854775807L), (1L) AS t(a);
SELECT round(a, -1) FROM VALUES (99999999999999999999999999999999999999), (1) AS t(a);
SELECT round(a, i) FROM r;
SELECT floor(a, i) FROM r;

-- Functions of doubles
SELECT x, sqrt(x), sign(x), signum(x), pow(x, 2), power(2, x), round(ln(x), 12), round(log(x), 12), round(log10(x), 12), round(log2(x), 12), round(log1p(x), 12), round(log(2, x), 12), round(exp(x), 9) FROM VALUES (4D), (0D), (-0D), (-1D), (double('NaN')), (double('inf')), (NULL) AS t(x);
SELECT pow(1, double('NaN')), pow(-1, double('inf')), pow(0, -1), pow(-8, 0.5), cbrt(27), hypot(3, 4), pi(), e(), degrees(pi()), radians(180), expm1(0), log(1, 2), log10(1000), log2(8), sqrt('16'), sign(INTERVAL -2 DAYS);
SELECT sin(0), cos(0), tan(0), asin(2), acos(1), atan(0), atan2(-0D, -1), sinh(0), cosh(0), tanh(0), factorial(20), factorial(21), factorial(-1);
SELECT x, exp(x), ln(x), log10(x), log2(x), pow(x, 1.5), atan2(-x, 9) FROM VALUES (1D), (0.1D), (3D), (100D), (0.001D), (511.25D) AS t(x);
SELECT sqrt('x');
SELECT sqrt(true);
SELECT sqrt(1, 2);
SELECT no_such_function(1);
--refused
SELECT reflect('java.lang.Math', 'abs', 1);
