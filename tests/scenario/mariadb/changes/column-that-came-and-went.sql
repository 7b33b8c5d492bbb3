-- Capture meets rows of shapes that the catalogue has long forgotten.
CREATE TABLE tray (id int PRIMARY KEY, a int);
-- @change
-- @may-refresh all
INSERT INTO tray VALUES (1,1);
ALTER TABLE tray ADD passing varchar(5) AFTER id; INSERT INTO tray VALUES (2,'x',2);
ALTER TABLE tray CHANGE a b int; INSERT INTO tray VALUES (3,'y',3);
ALTER TABLE tray DROP passing; ALTER TABLE tray RENAME COLUMN b TO c; INSERT INTO tray VALUES (4,4);
-- @check
