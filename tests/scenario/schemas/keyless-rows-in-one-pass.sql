-- Many rows of a table without a key go at once. Of equal ones, just as many as at the source.
-- @every-target
CREATE TABLE tally (word text, n int, ratio float8, price numeric(6,2), seal bytea, seen timestamptz);
INSERT INTO tally SELECT (ARRAY['a', 'A', 'a ', '', NULL])[1 + i % 5], i % 7, 0.1 * (i % 3), i % 2, '\x00ff', '2030-01-01 00:00:00.5+00' FROM generate_series(1, 420) i;
-- @change
DELETE FROM tally WHERE ctid IN (SELECT ctid FROM tally LIMIT 30);
UPDATE tally SET n = n + 10 WHERE word = 'a' OR word IS NULL;
-- @check
