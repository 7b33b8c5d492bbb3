-- A foreign key or a temporary trigger changes a row before our trigger has recorded its first change.
CREATE TABLE staff (id integer PRIMARY KEY, boss int REFERENCES staff ON UPDATE CASCADE, edits int);
INSERT INTO staff VALUES (1,1,0),(2,1,0);
-- @change
PRAGMA foreign_keys=ON;
UPDATE staff SET id=10 WHERE id=1;
-- @refreshes all
-- @check
CREATE TEMP TRIGGER counted AFTER UPDATE OF boss ON staff BEGIN UPDATE staff SET edits=edits+1 WHERE id=NEW.id; END;
UPDATE staff SET boss=2 WHERE id=2;
-- @refreshes all
-- @check
CREATE TEMP TRIGGER kept AFTER DELETE ON staff BEGIN INSERT INTO staff VALUES (OLD.id,NULL,-1); END;
DELETE FROM staff WHERE id=2;
-- @refreshes all
-- @check
UPDATE staff SET edits=7;
-- @check
