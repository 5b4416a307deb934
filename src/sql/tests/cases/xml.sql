CREATE TEMP VIEW trees AS SELECT * FROM VALUES ('<r k="7" id="x"><a>1</a><b><a n="2">2.5</a><c> two  words </c></b><a>70000</a>tail<!--note--><?go now?></r>'), ('<?xml version="1.0"?>\n<n:r xmlns:n="u" z="1" n:k="2"><n:a>é😀&amp;&#65;<![CDATA[<3]]></n:a><a/></n:r> '), ('<r><a>-.5</a><a>1e2</a><div>4</div><b-c>3</b-c></r>'), ('<r/>'), (''), (NULL) AS t(x);
SELECT x, xpath(x, '//node()'), xpath(x, '//@*'), xpath(x, 'r/a/text()'), xpath(x, '//a[1]/text()'), xpath(x, '(//a)[last()]/text() | //c/text()'), xpath(x, '//a[@n > 1]/../c/text()'), xpath(x, '//c/preceding::*/text()'), xpath(x, '//b/following::node()'), xpath(x, '//b/following-sibling::text()'), xpath(x, '/r/a[2]/preceding-sibling::*[1]/a/@n'), xpath(x, '//c/ancestor::*/@k'), xpath(x, "//comment() | //processing-instruction('go')"), xpath(x, '/'), xpath(x, '//n:a') FROM trees;
SELECT x, xpath_string(x, '.'), xpath_string(x, 'r/a'), xpath_string(x, "concat(name(*), '/', local-name(*), '/', */@k, '/', 1 div 3, -1 div 0, 0 * -1, true())"), xpath_string(x, 'normalize-space(//c)'), xpath_string(x, "translate(substring(r, 1.5, 2.6), '2.', 'x')"), xpath_string(x, "concat(substring-before(r, '.'), substring-after(r, '.'))"), xpath_string(x, ''), xpath_string(x, NULL) FROM trees;
SELECT x, xpath_boolean(x, 'r/a = 70000'), xpath_boolean(x, 'r/a != r/a'), xpath_boolean(x, "not(r/b) and r/a < '0' or starts-with(r/@id, 'x')"), xpath_boolean(x, 'r/none = false()'), xpath_short(x, 'r/a[2]'), xpath_int(x, 'count(//*[position() mod 2 = 1]) + string-length(r/a)'), xpath_long(x, 'r/b-c * r/div div 2 -1'), xpath_float(x, 'sum(//a)'), xpath_double(x, 'round(r/a)'), xpath_number(x, 'floor(//b/a) + ceiling(-//b/a)') FROM trees;
SELECT xpath('<a/>', '1');
SELECT xpath_int('<a/>', 'a[');
SELECT xpath_int('<a/>', 'other(1)');
SELECT xpath_int('<a></b>', 'a');
SELECT xpath_int('<a/><a/>', 'a');
SELECT xpath_int('<a>&e;</a>', 'a');
SELECT xpath_int(x, x) FROM trees;
--refused
SELECT xpath_int('<!DOCTYPE a [<!ENTITY e "1">]><a>&e;</a>', 'a');
CREATE TEMP VIEW records AS SELECT * FROM VALUES ('<r i=" 1 "><a> x </a><B>--2</B><s k="3">4</s></r>more'), ('<r><a>1</a><a>2</a><b>3</b><b>x</b></r>'), ('<r><s k="1"><t>1</t></s><s><t>2</t><t>3</t></s><s/></r>'), ('<r><s><t>1</t></s><s><t>x</t></s><a>1</a></r>'), ('<r>t<b>x</b><a>2</a>u</r>'), ('<r><b><c>1</c></b><a>2</a></r>'), ('<r><b> </b><a/><z><z/></z></r>'), ('<r><a>x<!--c-->y<![CDATA[<z>]]>&amp;</a><b>1<!--c-->2</b></r>'), ('<r n:i="1"><a><n:c z="&lt;" b="2"/> t </a><n:b>5</n:b></r>'), ('<r i="x"><a>N</a></r>'), ('<!DOCTYPE r [<!ENTITY e "v">]><r><b>2</b><a>&e;</a></r>'), ('<r><b>2</b><a>p & q</a></r>'), ('<r><b>2</b><a>p < q</a></r>'), ('<r><a>1</a><b>2</c></r>'), ('<r><a>1</a>'), ('<r/>'), ('text'), (''), (NULL) AS t(x);
SELECT x, from_xml(x, 'a STRING, b INT, _i INT, _VALUE STRING, _corrupt_record STRING'), from_xml(x, 'a ARRAY<DOUBLE>, s STRUCT<t: INT, _k: BIGINT, _VALUE: TINYINT>'), from_xml(x, 's ARRAY<STRUCT<t: ARRAY<SMALLINT>, _k: STRING>>, _VALUE ARRAY<STRING>'), from_xml(x, 'a STRING, b STRING, i STRING', map('attributePrefix', '', 'nullValue', 'N', 'ignoreNamespace', 'true', 'ignoreSurroundingSpaces', 'false')) FROM records;
SELECT v, from_xml(x, 'a BOOLEAN'), from_xml(x, 'a BIGINT'), from_xml(x, 'a FLOAT'), from_xml(x, 'a DOUBLE'), from_xml(x, 'a DECIMAL(6,1)'), from_xml(x, 'a DATE'), from_xml(x, 'a TIMESTAMP'), from_xml(x, 'a TIMESTAMP_NTZ') FROM (SELECT v, concat('<r><a>', v, '</a></r>') x FROM VALUES ('1'), ('TRUE'), ('-1,234.55'), ('1E2x'), ('-0'), ('NaN'), ('-9223372036854775808'), ('2024-02-29'), ('2024-2-9'), ('2024-02-29T01:02:03+01:00') AS t(v));
SELECT from_xml('<r><a>x</a></r>', 'a INT', map('mode', 'FAILFAST'));
SELECT from_xml('<r/>', 'ARRAY<INT>');
--refused
SELECT from_xml('<r><a><k>1</k></a></r>', 'a MAP<STRING, INT>');
SELECT s, to_xml(named_struct('a', s, '_b', s)) FROM VALUES ('x]>y>>'), ('>'), ('<>&"\'\t\r\n'), ('x]>y>>&>1234567'), ('\u0085é😀\uFFFE'), (''), (NULL) AS t(s);
SELECT to_xml(named_struct('e', named_struct('f', NULL), 'g', array(array(1, NULL), NULL), 'h', named_struct('_VALUE', 1.50, '_i', DATE'1970-01-02'), 'j', map('k', 1, '_l', 2), 't', TIMESTAMP'2024-01-31 01:02:03', 'x', X'01')) a, to_xml(named_struct('a', 1, '_VALUE', 'x', 'b', NULL, '_c', NULL, 'd', array(NULL)), map('nullValue', 'N', 'rowTag', 'r', 'indent', '')) b, to_xml(NULL);
SELECT to_xml(named_struct('a', '\u0001'));
SELECT to_xml(named_struct('a b', 1));
SELECT to_xml(1);
SELECT schema_of_xml('<r i="1"><a>1</a><a>x</a><b k="true">2.5</b><b>3</b><c/><d><e>1</e></d><d><E>1.5</E><g/></d>t<f>2024-01-01</f><F>2024-01-01 00:00:00</F><h>12345678901234567890</h></r>') a, schema_of_xml('<r><a k="1">1.50</a></r>', map('prefersDecimal', 'true', 'excludeAttribute', 'true')) b, schema_of_xml('<r><a>1</a></r>', map('inferSchema', 'false')) c, schema_of_xml('<r'), schema_of_xml('<r/>');
