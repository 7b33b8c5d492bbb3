-- Rows move between partitions in the log. Rows that leave or arrive with a partition are not in it.
-- @register sale
-- @ignore all spare
CREATE TABLE sale (id int PRIMARY KEY) PARTITION BY RANGE (id) (PARTITION a VALUES LESS THAN (10),
 PARTITION b VALUES LESS THAN (20), PARTITION c VALUES LESS THAN (30));
CREATE TABLE spare (id int PRIMARY KEY);
INSERT INTO sale VALUES (1),(2),(11),(21); INSERT INTO spare VALUES (25);
-- @change
UPDATE sale SET id=12 WHERE id=2;
-- @check
ALTER TABLE sale DROP PARTITION a;
-- @refreshes clickhouse
-- @check
ALTER TABLE sale TRUNCATE PARTITION b;
-- @refreshes clickhouse
-- @check
ALTER TABLE sale EXCHANGE PARTITION c WITH TABLE spare;
-- @refreshes clickhouse
-- @check
