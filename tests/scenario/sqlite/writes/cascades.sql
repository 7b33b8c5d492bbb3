-- Foreign-key actions fire triggers, so they need no refresh.
PRAGMA foreign_keys=ON;
CREATE TABLE route (id integer PRIMARY KEY, code text UNIQUE);
CREATE TABLE halt (id integer PRIMARY KEY, route int REFERENCES route ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE bench (id integer PRIMARY KEY, halt int REFERENCES halt ON DELETE SET NULL);
INSERT INTO route VALUES (1,'a'),(2,'b'),(3,'c'); INSERT INTO halt VALUES (10,1),(20,2),(30,3); INSERT INTO bench VALUES (100,10),(300,30);
-- @change
DELETE FROM route WHERE id=1;
UPDATE route SET id=7 WHERE id=2;
REPLACE INTO route VALUES (4,'c');
-- @check
