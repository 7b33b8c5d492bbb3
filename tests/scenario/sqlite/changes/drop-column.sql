-- SQLite refuses while our triggers name the column. The way round is to register the table anew.
-- @only one-cycle
CREATE TABLE lamp (id integer PRIMARY KEY, wick text, watts int);
INSERT INTO lamp VALUES (1,'cotton',5);
-- @change
-- @fails trigger wick
ALTER TABLE lamp DROP wick;
INSERT INTO lamp VALUES (2,'hemp',6);
-- @check
-- @capture unregister lamp --force
ALTER TABLE lamp DROP wick; INSERT INTO lamp VALUES (3,7);
-- @capture register lamp
-- @refreshes all
-- @check
