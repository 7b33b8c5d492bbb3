-- The target's column is renamed with its values, a key column too.
-- @also least-rights
CREATE TABLE kiln (id int PRIMARY KEY, heat int);
INSERT INTO kiln VALUES (1,900),(2,950);
-- @change
UPDATE kiln SET heat=1000 WHERE id=1;
ALTER TABLE kiln RENAME heat TO celsius;
INSERT INTO kiln VALUES (3,800);
ALTER TABLE kiln RENAME id TO kiln_id;
UPDATE kiln SET kiln_id=4 WHERE kiln_id=3;
-- @check
-- @on all
SELECT * FROM kiln ORDER BY kiln_id;
-- = 1|1000
-- = 2|950
-- = 4|800
