-- Unsigned integers do not go negative, and two keys that are one double stay two keys.
-- @also refresh
CREATE TABLE meter (id bigint unsigned PRIMARY KEY, y year, t tinyint unsigned, s smallint,
 m mediumint unsigned, i int unsigned);
-- @change
INSERT INTO meter VALUES (18446744073709551614,2040,250,-5,16000000,4100000000),(18446744073709551613,2041,1,1,1,1);
DELETE FROM meter WHERE id=18446744073709551613;
-- @check
-- @on all
SELECT * FROM meter;
-- = 18446744073709551614|2040|250|-5|16000000|4100000000
-- Nor are they taken for the largest signed number.
INSERT INTO meter (id,s) VALUES (9223372036854775807,1),(9223372036854775808,2),(9223372036854775809,3);
-- @check
UPDATE meter SET id=18446744073709551615, s=4 WHERE s=2; DELETE FROM meter WHERE s=3;
-- @check
