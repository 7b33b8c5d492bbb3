-- Creating, truncating, detaching and dropping a partition. A detached one's rows are no longer ours.
-- @slow
-- @also least-rights
-- @ignore all log_2
CREATE TABLE log (id int, week int, memo text, PRIMARY KEY (id,week)) PARTITION BY LIST (week);
CREATE TABLE log_1 PARTITION OF log FOR VALUES IN (1);
CREATE TABLE log_2 PARTITION OF log FOR VALUES IN (2);
CREATE TABLE log_3 PARTITION OF log FOR VALUES IN (3);
INSERT INTO log VALUES (1,1,'a'),(2,2,'b'),(3,3,'c');
-- @change
-- @may-refresh all
CREATE TABLE log_4 PARTITION OF log FOR VALUES IN (4); INSERT INTO log VALUES (4,4,'d'),(5,4,'e');
UPDATE log SET memo='f' WHERE id=4; DELETE FROM log WHERE id=5;
-- @check
-- @may-refresh all
TRUNCATE log_1;
-- @check
-- @may-refresh all
ALTER TABLE log DETACH PARTITION log_2; INSERT INTO log_2 VALUES (6,2,'outside');
DROP TABLE log_3;
-- @check
SELECT * FROM log;
-- = 4|4|f
