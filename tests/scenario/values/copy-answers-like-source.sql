-- SQLite has no decimals, times or padded strings, yet its copy must sort and compare them as such.
-- @only one-cycle refresh
CREATE TABLE sale (price numeric(6,2) PRIMARY KEY, rate numeric(15,9), serial numeric(18,0), at timestamptz, code char(5), wide numeric);
INSERT INTO sale VALUES (9, 0.000000001, 999999999999999999, '2031-01-01 13:00+01', 'ab', 1.50), (12.5, 999999.999999999, 9, '2031-01-01 12:00:00.5Z', 'abcde', 1e30);
-- @change
INSERT INTO sale VALUES (100, -0.5, 10, '2031-01-01 11:00Z', 'a', 0), (0.1, 0, 0, NULL, NULL, NULL);
UPDATE sale SET price = 100.01 WHERE price = 100;
DELETE FROM sale WHERE price = 0.1;
-- @check
-- @on postgresql,sqlite
SELECT trim(code) FROM sale WHERE price > 10 ORDER BY price;
-- = abcde
-- = a
-- @on postgresql,sqlite
SELECT serial FROM sale WHERE price / 2 = 4.5 OR price = 12.50 ORDER BY serial;
-- = 9
-- = 999999999999999999
-- @on postgresql,sqlite
SELECT count(*) FROM sale WHERE at BETWEEN '2031-01-01 11:00:00' AND '2031-01-01 12:00:00';
-- = 2
-- @on postgresql,sqlite
SELECT wide FROM sale WHERE code = 'ab' AND at = '2031-01-01 12:00:00';
-- = 1.50
