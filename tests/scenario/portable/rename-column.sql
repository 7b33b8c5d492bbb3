-- The target's column is renamed with its values, a key column too.
CREATE TABLE kiln (id int PRIMARY KEY, heat int);
INSERT INTO kiln VALUES (1,900),(2,950);
-- @change
UPDATE kiln SET heat=1000 WHERE id=1;
ALTER TABLE kiln RENAME COLUMN heat TO celsius;
INSERT INTO kiln VALUES (3,800);
ALTER TABLE kiln RENAME COLUMN id TO kiln_id;
UPDATE kiln SET kiln_id=4 WHERE kiln_id=3;
-- @refreshes clickhouse
-- @check
