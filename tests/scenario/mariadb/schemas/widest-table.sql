-- A CD row is hardly wider than its source's, until a column is widened.
-- @slow
-- @needs mariadb
SET @columns = (SELECT group_concat('c', seq, ' int DEFAULT ', seq) FROM seq_1_to_999);
EXECUTE IMMEDIATE concat('CREATE TABLE wide (id int PRIMARY KEY, ', @columns, ')');
-- @change
INSERT INTO wide (id) VALUES (1);
-- @check
ALTER TABLE wide MODIFY c1 bigint;
UPDATE wide SET c1 = 9000000000;
-- @check
