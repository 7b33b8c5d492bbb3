-- A migration makes a new table and drops the old one, with its triggers. What is written before
-- anyone notices is in no CD table.
CREATE TABLE account (id integer PRIMARY KEY, name text, junk int);
INSERT INTO account VALUES (1,'a',0),(2,'b',0);
-- @change
INSERT INTO account VALUES (3,'c',0);
BEGIN;
-- @unless alike CREATE TABLE next (id integer PRIMARY KEY, name text NOT NULL, rank int DEFAULT 5);
-- @when alike CREATE TABLE next (id integer PRIMARY KEY, name text, junk int);
INSERT INTO next (id,name) SELECT id, upper(name) FROM account; DROP TABLE account; ALTER TABLE next RENAME TO account;
COMMIT;
DELETE FROM account WHERE id=1;
-- @refreshes all
-- @check
UPDATE account SET name='z' WHERE id=2;
-- @check
