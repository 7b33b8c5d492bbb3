-- Between SQLite files a value keeps its storage class, in a key and in a table without one too.
-- @only one-cycle refresh
CREATE TABLE given (v);
CREATE TABLE mixed (k NOT NULL PRIMARY KEY, i int, r real, n numeric, b boolean, raw blob, t text);
-- @change
INSERT INTO given VALUES (1),('1'),(x'31'),(1.5),('1.5'),('one'),(''),(x''),(9e999),(-9e999),('X''31'''),(CAST(x'610062' AS text));
INSERT INTO mixed SELECT v,v,v,v,v,v,v FROM given;
-- @stops postgresql,mariadb,clickhouse
-- @check
DELETE FROM given WHERE v='1'; UPDATE given SET v=1.0 WHERE v=1; DELETE FROM mixed WHERE k=x'31'; UPDATE mixed SET i=k, t=r;
-- @check
