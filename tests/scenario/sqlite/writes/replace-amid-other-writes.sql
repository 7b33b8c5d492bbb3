-- Triggers and foreign keys write to a table while REPLACE is making room in it.
CREATE TABLE badge (id integer PRIMARY KEY, mail text UNIQUE, newest int);
CREATE TRIGGER only_one BEFORE INSERT ON badge BEGIN UPDATE badge SET newest=0 WHERE newest=1; END;
CREATE TABLE staff (id integer PRIMARY KEY, mail text UNIQUE, boss int REFERENCES staff ON DELETE SET NULL);
INSERT INTO badge VALUES (1,'a',0),(2,'b',1);
INSERT INTO staff VALUES (1,'a',NULL),(2,'b',1),(3,'c',1),(4,'d',2);
-- @change
PRAGMA foreign_keys=ON;
INSERT OR REPLACE INTO badge (mail,newest) VALUES ('a',1);
INSERT OR REPLACE INTO badge VALUES (9,'a',1);
REPLACE INTO staff VALUES (1,'b',NULL);
-- @check
