-- Our trigger cannot tell beforehand which row will be in the way, so a count of the rows must.
-- @only one-cycle
CREATE TABLE seat (id integer PRIMARY KEY, place text UNIQUE);
CREATE TRIGGER hold BEFORE INSERT ON seat WHEN NEW.id=2 BEGIN INSERT INTO seat VALUES (20,NEW.place); END;
CREATE TABLE slot (id integer PRIMARY KEY, parity int AS (id % 2) UNIQUE);
CREATE TABLE login (id integer PRIMARY KEY, mail text, live int);
CREATE UNIQUE INDEX by_mail ON login (lower(mail)) WHERE live = '1';
INSERT INTO slot (id) VALUES (1),(2); INSERT INTO login VALUES (1,'a',1);
-- @change
INSERT INTO seat VALUES (1,'a'); INSERT INTO login VALUES (2,'b',1);
-- @check
REPLACE INTO seat VALUES (2,'b');
REPLACE INTO slot (id) VALUES (NULL);
REPLACE INTO login VALUES (3,'A',1);
-- @refreshes all
-- @check
