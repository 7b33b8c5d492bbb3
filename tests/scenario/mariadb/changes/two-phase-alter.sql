-- Such an ALTER is in the log even if it fails.
-- @needs mariadb
-- @only one-cycle
CREATE TABLE bin (id int PRIMARY KEY, row_no int);
INSERT INTO bin VALUES (1,1),(2,1);
-- @change
SET binlog_alter_two_phase=1;
-- @fails Duplicate
ALTER TABLE bin RENAME TO crate, ADD UNIQUE (row_no), ALGORITHM=COPY;
INSERT INTO bin VALUES (3,3);
ALTER TABLE bin RENAME COLUMN row_no TO aisle, ALGORITHM=COPY;
INSERT INTO bin VALUES (4,4);
-- @check
