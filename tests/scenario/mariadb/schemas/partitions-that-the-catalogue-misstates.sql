-- It shows a DEFAULT partition as the list (0), and an unsigned bound beyond 2^63 as negative.
-- @only one-cycle
-- @needs mariadb
CREATE TABLE rest (n int PRIMARY KEY) PARTITION BY LIST (n) (PARTITION one VALUES IN (1), PARTITION others DEFAULT);
CREATE TABLE both_kinds (n int PRIMARY KEY) PARTITION BY LIST (n) (PARTITION zero VALUES IN (0), PARTITION others DEFAULT);
CREATE TABLE vast (n bigint unsigned PRIMARY KEY) PARTITION BY RANGE (n) (PARTITION a VALUES LESS THAN (10),
 PARTITION b VALUES LESS THAN (10000000000000000000), PARTITION c VALUES LESS THAN MAXVALUE);
INSERT INTO rest VALUES (1),(2),(3); INSERT INTO both_kinds VALUES (0),(2); INSERT INTO vast VALUES (1),(11);
-- @change
ALTER TABLE rest TRUNCATE PARTITION others;
ALTER TABLE both_kinds DROP PARTITION others;
ALTER TABLE vast TRUNCATE PARTITION b;
-- @refreshes all
-- @check
