-- Both ends of every integer type. YEAR has a bit in the log's list of signs, and BIT has none.
-- @only one-cycle refresh
CREATE TABLE whole (id int PRIMARY KEY, y year, t tinyint, b bit(3), tu tinyint unsigned, s smallint,
 su smallint unsigned, m mediumint, mu mediumint unsigned, i int, iu int unsigned, g bigint,
 gu bigint unsigned, flag tinyint(1), padded int(6) zerofill);
-- @change
INSERT INTO whole VALUES
 (1,1901,-128,0,0,-32768,0,-8388608,0,-2147483648,0,-9223372036854775808,0,-128,0),
 (2,2155,127,7,255,32767,65535,8388607,16777215,2147483647,4294967295,9223372036854775807,18446744073709551615,127,4294967295),
 (3,0,-1,4,128,-1,32768,-1,8388608,-1,2147483648,-1,9223372036854775808,2,42);
INSERT INTO whole (id) VALUES (4);
-- @check
-- @on postgresql
SELECT string_agg(format_type(atttypid,atttypmod), ' ' ORDER BY attnum) FROM pg_attribute
 WHERE attrelid='whole'::regclass AND attname IN ('y','tu','su','mu','iu','gu','flag');
-- = smallint smallint integer integer bigint numeric(20,0) smallint
