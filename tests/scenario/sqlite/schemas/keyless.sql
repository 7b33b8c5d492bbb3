-- A rowid is no key: VACUUM renumbers it. REPLACE finds rows by it, or by an index that takes NULL.
CREATE TABLE reading (place text, value real, serial int UNIQUE);
INSERT INTO reading VALUES ('a',0.1,NULL),('a',0.1,NULL),('b',NULL,NULL),('c',3,1),('d',4,2);
-- @change
DELETE FROM reading WHERE rowid=1;
VACUUM;
UPDATE reading SET value=0.2 WHERE place='b';
REPLACE INTO reading VALUES ('e',5,1);
REPLACE INTO reading (rowid,place) SELECT rowid,'f' FROM reading WHERE place='d';
-- @check
