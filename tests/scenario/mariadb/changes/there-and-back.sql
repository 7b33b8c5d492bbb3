-- The catalogue ends as it began, but the values do not.
-- @only one-cycle
CREATE TABLE jar (id int PRIMARY KEY, weight decimal(5,2), lid int);
INSERT INTO jar VALUES (1,1.25,1);
-- @change
ALTER TABLE jar MODIFY weight decimal(5,0); ALTER TABLE jar MODIFY weight decimal(5,2);
-- @refreshes all
-- @check
ALTER TABLE jar DROP lid; ALTER TABLE jar ADD lid int;
-- @may-refresh all
-- @check
UPDATE jar SET lid=2; ALTER TABLE jar DROP lid, ADD lid int;
-- @may-refresh all
-- @check
