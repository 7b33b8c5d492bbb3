-- A number in a column that is text elsewhere goes as its digits, and to SQLite as the number it is.
-- @only one-cycle refresh
CREATE TABLE event (id integer PRIMARY KEY, at datetime, plain, doc json);
-- @change
INSERT INTO event VALUES (1,1900000000,7,'12'),(2,2462502.5,'7','[1]'),(3,'2030-01-01',-0.25,'1.5'),(4,NULL,'007',NULL);
-- The column for times gives way to one for text, whose rows are read again.
-- @refreshes postgresql,mariadb
-- @check
UPDATE event SET plain='7' WHERE id=1; UPDATE event SET plain=7 WHERE id=2;
-- @check
