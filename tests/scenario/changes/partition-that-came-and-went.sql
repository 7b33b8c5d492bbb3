-- The catalogue ends as it began, but the log has rows of a partition that has gone.
-- @only one-cycle
CREATE TABLE tray (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE tray_low PARTITION OF tray FOR VALUES FROM (0) TO (10);
INSERT INTO tray VALUES (1);
-- @change
-- @may-refresh all
CREATE TABLE tray_high PARTITION OF tray FOR VALUES FROM (10) TO (20); INSERT INTO tray VALUES (2),(11);
DROP TABLE tray_high;
ALTER TABLE tray DETACH PARTITION tray_low; INSERT INTO tray_low VALUES (3);
ALTER TABLE tray ATTACH PARTITION tray_low FOR VALUES FROM (0) TO (10);
-- @check
