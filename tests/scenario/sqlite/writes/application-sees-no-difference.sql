-- Our triggers alter neither the last rowid nor the count of changes, and need no special function.
-- @only one-cycle
CREATE TABLE task (id integer PRIMARY KEY AUTOINCREMENT, name text UNIQUE);
INSERT INTO task VALUES (40,'a');
-- @change
PRAGMA trusted_schema=OFF;
INSERT INTO task (name) VALUES ('b'),('c') RETURNING id;
-- = 41
-- = 42
SELECT last_insert_rowid(), changes();
-- = 42|2
DELETE FROM task; SELECT changes();
-- = 3
INSERT INTO task VALUES (-1,'d'); INSERT INTO task (name) VALUES ('e');
-- @check
