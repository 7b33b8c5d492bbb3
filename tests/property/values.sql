-- Each view in the schema "draw" yields one row of random values. The test makes tables of them.

CREATE SCHEMA draw;

CREATE FUNCTION upto(n int) RETURNS int LANGUAGE sql AS 'SELECT floor(random() * (n + 1.0))::int';
CREATE FUNCTION one_of(VARIADIC items text[]) RETURNS text LANGUAGE sql
  AS 'SELECT items[1 + upto(cardinality(items) - 1)]';
CREATE FUNCTION some_of(alphabet text, n int) RETURNS text LANGUAGE sql AS $$
  SELECT coalesce(string_agg(substr(alphabet, 1 + upto(length(alphabet) - 1), 1), ''), '')
  FROM generate_series(1, n) $$;
CREATE FUNCTION hex(n int) RETURNS text LANGUAGE sql AS $$ SELECT some_of('0123456789abcdef', n) $$;
CREATE FUNCTION digits(n int) RETURNS text LANGUAGE sql AS $$ SELECT some_of('0123456789', n) $$;

CREATE FUNCTION any_bytes(n int) RETURNS bytea LANGUAGE sql AS $$
  SELECT decode(one_of(hex(2 * upto(n)), hex(2 * upto(n)), '', '00', '5c78', '2000'), 'hex') $$;
-- Whatever means something to COPY, to an array, to SQL or to a driver.
CREATE FUNCTION any_text(n int) RETURNS text LANGUAGE sql AS $$
  SELECT left(CASE upto(3)
    WHEN 0 THEN one_of('', ' ', 'NULL', '\N', '\.', '1.10', '007', '1e3', 'X''41''', 'a ', 'A', 'a')
    ELSE some_of(E'aZ09 \t\n\r\b\f\013\001\177\\''"`?%_{}(),;:$éßİ中\u200b\ufeff😀', upto(n)) END, n) $$;
CREATE FUNCTION any_int8() RETURNS int8 LANGUAGE sql AS $$
  SELECT ('x' || one_of(hex(16), hex(16), '8000000000000000', '7fffffffffffffff'))::bit(64)::int8
         >> one_of('0', upto(63)::text)::int $$;
CREATE FUNCTION any_decimal(whole int, fraction int) RETURNS numeric LANGUAGE sql AS $$
  SELECT (one_of('', '-') || '0' || digits(upto(whole)) || '.' || digits(upto(fraction)))::numeric $$;
CREATE FUNCTION any_float(exponent int) RETURNS float8 LANGUAGE sql AS $$
  SELECT (one_of('', '-') || (1 + upto(8)) || '.' || digits(upto(18)) || 'e'
          || one_of('0', (upto(2 * exponent) - exponent)::text))::float8 $$;
CREATE FUNCTION any_date() RETURNS date LANGUAGE sql
  AS $$ SELECT date '0001-01-02' + upto(3652055) $$;
CREATE FUNCTION any_time() RETURNS time LANGUAGE sql AS $$
  SELECT (time '00:00' + upto(86399) * interval '1s' || '.' || digits(1 + upto(5)))::time $$;
CREATE FUNCTION any_moment() RETURNS timestamp LANGUAGE sql AS 'SELECT any_date() + any_time()';
CREATE FUNCTION any_interval() RETURNS interval LANGUAGE sql AS $$
  SELECT make_interval(months => upto(60) - 30, days => upto(80) - 40,
                       secs => any_decimal(6, 6)::float8) $$;
CREATE FUNCTION any_point() RETURNS point LANGUAGE sql AS 'SELECT point(any_float(9), any_float(9))';
CREATE FUNCTION any_json() RETURNS json LANGUAGE sql AS $$
  SELECT json_build_object(any_text(5), any_text(9), 'n', ARRAY[any_decimal(20, 5), NULL]) $$;
CREATE FUNCTION any_bounds() RETURNS text LANGUAGE sql
  AS $$ SELECT one_of('[]', '[)', '(]', '()') $$;

CREATE VIEW draw.numbers AS SELECT
  upto(1) = 1 AS yes, (any_int8() >> 48)::int2 AS small, (any_int8() >> 32)::int4 AS plain,
  any_int8() AS big, any_float(37)::float4 AS single, any_float(307) AS twice,
  any_decimal(8, 2)::numeric(10, 2) AS price, any_decimal(20, 0)::numeric(20) AS whole,
  any_decimal(35, 30)::numeric(65, 30) AS wide, any_decimal(50, 50)::numeric(100, 50) AS wider,
  any_decimal(90, 60) AS unlimited, any_decimal(15, 2)::money AS cash,
  (any_int8() & 4294967295)::oid AS object;

CREATE VIEW draw.strings AS SELECT
  any_text(40) AS words, any_text(5000) AS toasted, any_text(12)::varchar(12) AS bounded,
  any_text(30)::varchar AS unbounded, any_text(6)::char(6) AS padded, any_text(12)::name AS label,
  some_of('aZ\ ''', 1)::"char" AS letter, any_bytes(40) AS bytes, any_bytes(3000) AS blob,
  hex(32)::uuid AS uuid, some_of('01', 11)::bit(11) AS bits, some_of('01', upto(70))::varbit AS flags,
  any_json() AS document, any_json()::jsonb AS parsed,
  ('$.a[' || upto(9) || '] ? (@ > ' || any_decimal(3, 3) || ')')::jsonpath AS route,
  xmlconcat(xmlelement(name a, some_of('a<&é"', upto(9))), xmlcomment(hex(2))) AS markup,
  to_tsvector('simple', any_text(30)) AS lexemes, (hex(3) || ' & !' || hex(2))::tsquery AS question;

CREATE VIEW draw.times AS SELECT
  any_date() AS day, any_time() AS clock, any_time()::time(2) AS rough_clock,
  (any_time() || one_of('+00', '-15:59', '+05:45', '+01:02:03'))::timetz AS zoned_clock,
  any_moment() AS wall, any_moment()::timestamp(0) AS rough_wall,
  any_moment()::timestamptz AS instant, any_moment()::timestamptz(3) AS rough_instant,
  any_interval() AS span, any_interval()::interval day to second(1) AS rough_span;

CREATE VIEW draw.sundries AS SELECT
  set_masklen(inet '0.0.0.0' + upto(2000000000), upto(32)) AS host,
  network(set_masklen((hex(4) || '::' || hex(4))::inet, upto(128))) AS net,
  hex(12)::macaddr AS mac, hex(16)::macaddr8 AS mac8, any_point() AS dot,
  format('{1,%s,%s}', any_float(9), any_float(9))::line AS straight,
  lseg(any_point(), any_point()) AS segment, box(any_point(), any_point()) AS frame,
  format('[%s,%s]', any_point(), any_point())::path AS trail,
  format('(%s,%s,%s)', any_point(), any_point(), any_point())::polygon AS shape,
  circle(any_point(), abs(any_float(9))) AS ring, (hex(8) || '/' || hex(8))::pg_lsn AS lsn,
  format('%s:%s:', 3 + upto(9), 20 + upto(9))::pg_snapshot AS snapshot,
  format('%s:%s:', 3 + upto(9), 20 + upto(9))::txid_snapshot AS old_snapshot,
  upto(99999)::text::xid AS xact, upto(99999)::text::xid8 AS long_xact,
  upto(99999)::text::cid AS command, format('(%s,%s)', upto(99999), upto(99))::tid AS place,
  one_of('pg_class', 'pg_type')::regclass AS relation, one_of('int4', 'text[]')::regtype AS kind,
  one_of('simple', 'english')::regconfig AS config;

CREATE VIEW draw.collections AS SELECT
  ARRAY[any_text(9), NULL, any_text(9)] AS texts, ARRAY[any_bytes(4)] AS blobs,
  ARRAY[[any_int8(), NULL], [any_int8(), any_int8()]] AS grid,
  array_fill(any_float(300), ARRAY[upto(3)], ARRAY[upto(9) - 4]) AS shifted,
  ARRAY[any_moment()::timestamptz] AS instants, ARRAY[any_interval()] AS spans,
  ARRAY[any_json()] AS documents, ARRAY[box(any_point(), any_point()), NULL] AS frames,
  int4range(-upto(2), upto(2), any_bounds()) AS ints, int8range(NULL, any_int8() >> 1) AS bigs,
  numrange(-abs(any_decimal(9, 9)), abs(any_decimal(9, 9)), any_bounds()) AS decimals,
  daterange(any_date(), NULL, any_bounds()) AS days, tsrange(NULL, any_moment()) AS walls,
  tstzrange(any_moment(), 'infinity', any_bounds()) AS season,
  int4multirange(int4range(0, upto(9)), int4range(5, 5 + upto(9))) AS many_ints,
  int8multirange(int8range(any_int8(), NULL)) AS many_bigs,
  nummultirange(numrange(any_decimal(9, 9), NULL)) AS many_decimals,
  datemultirange(daterange(any_date(), NULL)) AS many_days,
  tsmultirange(tsrange(any_moment(), NULL)) AS many_walls,
  tstzmultirange(tstzrange(any_moment(), NULL)) AS seasons;

CREATE TYPE mood AS ENUM ('calm', 'Calm', '', 'it''s "odd", this', 'NULL');
CREATE DOMAIN ratio AS float8 CHECK (VALUE <> 0);
CREATE DOMAIN code AS varchar(5);
CREATE DOMAIN short_code AS code CHECK (length(VALUE) < 4);
CREATE DOMAIN stamp AS timestamptz;
CREATE DOMAIN raw AS bytea;
CREATE TYPE remark AS (mood mood, said text, at timestamptz, weights float8[]);
CREATE TYPE thread AS (opening remark, replies remark[]);
CREATE TYPE text_range AS RANGE (subtype = text);
CREATE FUNCTION any_mood() RETURNS mood LANGUAGE sql
  AS 'SELECT (enum_range(NULL::mood))[1 + upto(4)]';
CREATE FUNCTION any_remark() RETURNS remark LANGUAGE sql AS $$
  SELECT CASE upto(4) WHEN 0 THEN '(,,,)'::remark
    ELSE (any_mood(), any_text(9), any_moment(), ARRAY[any_float(300)])::remark END $$;

CREATE VIEW draw.user_defined AS SELECT
  any_mood() AS mood, ARRAY[any_mood(), NULL] AS moods, any_float(300)::ratio AS ratio,
  any_text(3)::short_code AS code, ARRAY[any_text(5)::code] AS codes, any_moment()::stamp AS stamp,
  any_bytes(9)::raw AS raw, any_remark() AS remark,
  (any_remark(), ARRAY[any_remark(), NULL])::thread AS thread,
  text_range(any_text(5), NULL, any_bounds()) AS onwards;

-- Beyond what other engines hold.
CREATE VIEW draw.extremes AS SELECT
  one_of('NaN', 'Infinity', '-Infinity', '-0', '0', '5e-324')::float8 AS twice,
  one_of('NaN', 'Infinity', '-Infinity', '-0', '0', '1e-45')::float4 AS single,
  one_of('NaN', 'Infinity', '-Infinity', '1.0', '1.00', '1e-900')::numeric AS unlimited,
  one_of('infinity', '-infinity', (date '4713-01-01 BC' + upto(2000000000))::text)::date AS day,
  one_of('infinity', any_moment()::date - 1700000 || ' ' || any_time())::timestamp AS wall,
  one_of('-infinity', '294276-12-31 23:59:59.999999', '4713-01-01 BC')::timestamptz AS instant,
  one_of('1 mon', '30 days', '720 hours')::interval AS span;
