-- Text is never cut at a zero byte, though SQLite's own functions stop there.
-- @only one-cycle refresh
CREATE TABLE scan (id integer PRIMARY KEY, raw text);
-- @change
INSERT INTO scan VALUES (4711,CAST(x'757000646f776e' AS text));
-- @stops postgresql scan 4711 raw
-- @check
-- @on mariadb,sqlite
SELECT hex(raw) FROM scan;
-- = 757000646F776E
