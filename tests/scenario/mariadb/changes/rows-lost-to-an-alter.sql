-- ALTER IGNORE deletes duplicates, and logs no rows.
-- @needs mariadb
-- @only one-cycle
CREATE TABLE guest (id int PRIMARY KEY, mail int);
INSERT INTO guest VALUES (1,1),(2,1);
-- @change
ALTER IGNORE TABLE guest ADD UNIQUE (mail);
-- @refreshes all
-- @check
CREATE OR REPLACE TABLE guest (id int PRIMARY KEY, mail int) SELECT 3 id, 3 mail;
-- @refreshes all
-- @check
