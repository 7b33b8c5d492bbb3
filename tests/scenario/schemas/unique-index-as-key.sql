-- No primary key, but a unique index that is the replica identity.
CREATE TABLE badge (code int NOT NULL, level int);
CREATE UNIQUE INDEX badge_code ON badge (code);
ALTER TABLE badge REPLICA IDENTITY USING INDEX badge_code;
INSERT INTO badge VALUES (1,1),(2,2);
-- @change
UPDATE badge SET code=3 WHERE code=1;
UPDATE badge SET level=NULL WHERE code=2;
DELETE FROM badge WHERE code=3;
-- @check
