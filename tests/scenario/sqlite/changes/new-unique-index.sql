-- The triggers do not know the index by which REPLACE deletes, until they are made anew.
-- @when capture @only one-cycle
CREATE TABLE badge (id integer PRIMARY KEY, code int);
INSERT INTO badge VALUES (1,10),(2,20);
-- @change
CREATE UNIQUE INDEX by_code ON badge (code); REPLACE INTO badge VALUES (3,10);
-- @when capture @capture run --once
-- @refreshes all
-- @check
REPLACE INTO badge VALUES (4,20);
-- @check
