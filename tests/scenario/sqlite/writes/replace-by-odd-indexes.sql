-- What is in the way depends on an index's collation, expression and condition, and on defaults.
-- @only one-cycle
CREATE TABLE login (id integer PRIMARY KEY, name text, mail text, live int, slot int);
CREATE UNIQUE INDEX by_name ON login (name COLLATE NOCASE);
CREATE UNIQUE INDEX by_mail ON login (lower(trim(mail)) DESC);
CREATE UNIQUE INDEX by_slot ON login (slot) WHERE live = 1;
CREATE TABLE setting (id integer PRIMARY KEY, name text NOT NULL ON CONFLICT REPLACE DEFAULT 'none' UNIQUE ON CONFLICT REPLACE);
CREATE TABLE named (name text PRIMARY KEY, n int);
INSERT INTO login VALUES (1,'ann','a',1,1),(2,'bob','b',1,2),(3,'cy','c',1,3),(4,'di','d',0,4),(5,'ed','e',1,5);
INSERT INTO setting VALUES (1,'colour'),(2,'none'); INSERT INTO named VALUES ('a',1),('b',2);
-- @change
REPLACE INTO login VALUES (11,'ANN','k',1,11),(12,'l',' B ',1,12),(13,'m','m',1,3),(14,'n','n',1,4),(15,'o','o',0,5);
UPDATE OR REPLACE login SET live=1 WHERE id=15;
INSERT INTO setting VALUES (3,'colour'),(4,NULL);
REPLACE INTO named (rowid,name,n) VALUES (1,'c',3);
-- @check
