-- Dates that no calendar has arrive verbatim, or on PostgreSQL by one declared policy. No row is
-- dropped, and 30 February never becomes March.
-- @only one-cycle
-- @when coerced @subscribe postgresql --all --coerce-values
SET sql_mode='ALLOW_INVALID_DATES';
CREATE TABLE loan (id int PRIMARY KEY, due date NOT NULL, seen datetime NOT NULL);
INSERT INTO loan VALUES (4711,'0000-00-00','0000-00-00 00:00:00');
-- @stops clickhouse loan due "no such date"
-- @unless coerced @stops postgresql loan 4711 due --coerce-values
-- @change
INSERT INTO loan VALUES (2,'2029-00-00','2029-04-00 01:02:03'),(3,'2029-02-30','2029-01-01 00:00:00');
-- @unless coerced @apply postgresql subscribe --source {source} --set main --all --coerce-values
-- @unless coerced @resumes postgresql
-- @unless coerced @refreshes postgresql
-- @check
-- @on mariadb,sqlite
SELECT * FROM loan ORDER BY id;
-- = 2|2029-00-00|2029-04-00 01:02:03
-- = 3|2029-02-30|2029-01-01 00:00:00
-- = 4711|0000-00-00|0000-00-00 00:00:00
-- @on postgresql
SELECT * FROM loan ORDER BY id;
-- = 2|-infinity|-infinity
-- = 3|-infinity|2029-01-01 00:00:00
-- = 4711|-infinity|-infinity
