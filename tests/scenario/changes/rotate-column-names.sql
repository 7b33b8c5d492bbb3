-- Capture sees each step, and none looks like a name that is used again. Apply sees them all at once.
-- @only one-cycle
CREATE TABLE route (a int PRIMARY KEY, b text, c int);
INSERT INTO route VALUES (1,'Ayr',7),(2,'Bath',7);
-- @change
-- @may-refresh all
ALTER TABLE route RENAME a TO a1; ALTER TABLE route RENAME b TO b1; ALTER TABLE route RENAME c TO c1;
-- @capture run --once
ALTER TABLE route RENAME a1 TO a2; ALTER TABLE route RENAME b1 TO b2; ALTER TABLE route RENAME c1 TO c2;
-- @capture run --once
ALTER TABLE route RENAME a2 TO b; ALTER TABLE route RENAME b2 TO c; ALTER TABLE route RENAME c2 TO a;
INSERT INTO route VALUES (3,'Cork',7);
-- @check
UPDATE route SET a=8 WHERE b=1;
-- @check
