-- The limits of each numeric type.
-- @only one-cycle refresh
-- @subscribe clickhouse --all --column-type "figure.free=Nullable(String)"
CREATE TABLE figure (id int PRIMARY KEY, yes boolean, small smallint, plain int, big bigint, r real,
 d float8, price numeric(10,2), wide numeric(65,30), wider numeric(100,50), free numeric, cash money, o oid);
-- @change
INSERT INTO figure VALUES
 (1,true,32767,2147483647,9223372036854775807,3.4028235e38,1.7976931348623157e308,99999999.99,
  repeat('9',35)::numeric+1e-30,1e49+1e-50,1e200,92233720368547758.07,4294967295),
 (2,false,-32768,-2147483648,-9223372036854775808,1e-45,5e-324,-0.05,-1e-30,0,1.100,-0.01,0),
 (3,NULL,0,0,0,0.1,2.2250738585072014e-308,0,0,NULL,1e-200,0,NULL),
 (4,NULL,NULL,NULL,NULL,16777216,9007199254740993,NULL,NULL,NULL,NULL,NULL,NULL);
-- @check
-- @on sqlite
SELECT typeof(yes), typeof(big), typeof(r), typeof(price), typeof(free) FROM figure WHERE id=2;
-- = integer|integer|real|real|text
-- @on mariadb
SELECT price + 0.01, r FROM figure WHERE id=3;
-- = 0.01|0.1
