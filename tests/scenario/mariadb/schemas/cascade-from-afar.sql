-- The foreign key is added after registration, and its parent is in another database.
-- @only one-cycle
-- @server
CREATE TABLE child (id int PRIMARY KEY, parent int);
INSERT INTO child VALUES (1,1),(2,2),(3,3);
-- @change
CREATE DATABASE afar; CREATE TABLE afar.parent (id int PRIMARY KEY); INSERT INTO afar.parent VALUES (1),(2),(3);
ALTER TABLE child ADD CONSTRAINT tie FOREIGN KEY (parent) REFERENCES afar.parent(id) ON DELETE CASCADE;
DELETE FROM afar.parent WHERE id=1;
-- @may-refresh all
-- @check
-- By the time that Capture reads this delete, the catalogue no longer shows why it matters.
DELETE FROM afar.parent WHERE id=2;
ALTER TABLE child DROP FOREIGN KEY tie;
-- @may-refresh all
-- @check
