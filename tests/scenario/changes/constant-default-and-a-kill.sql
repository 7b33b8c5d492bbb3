-- MariaDB keeps the new column of a run that is killed. Its values are not taken for the user's own.
-- @only one-cycle
CREATE TABLE tent (id int PRIMARY KEY);
INSERT INTO tent VALUES (1);
-- @change
ALTER TABLE tent ADD pegs int DEFAULT 8;
-- @capture run --once
-- @kill-apply mariadb apply-after-ddl
-- @refreshes mariadb
-- @check
