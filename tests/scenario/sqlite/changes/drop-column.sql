-- Our triggers name the column, and must not keep SQLite from dropping it.
CREATE TABLE lamp (id integer PRIMARY KEY, wick text, watts int);
INSERT INTO lamp VALUES (1,'cotton',5);
-- @change
INSERT INTO lamp VALUES (2,'hemp',6);
ALTER TABLE lamp DROP wick;
INSERT INTO lamp VALUES (3,7); REPLACE INTO lamp VALUES (1,8);
-- @check
