-- The row that is pushed out takes with it the one being updated, or changes another on its way.
-- @when recursive PRAGMA recursive_triggers=ON;
-- @only one-cycle
CREATE TABLE node (id integer PRIMARY KEY, name text UNIQUE, parent int REFERENCES node ON DELETE CASCADE, friend int REFERENCES node ON DELETE SET NULL);
INSERT INTO node VALUES (1,'a',NULL,NULL),(2,'b',1,NULL),(3,'c',NULL,NULL),(4,'d',NULL,3);
-- @change
PRAGMA foreign_keys=ON;
REPLACE INTO node VALUES (5,'c',NULL,NULL);
-- @unless recursive UPDATE OR REPLACE node SET name='a' WHERE id=2;
-- Has the rows counted, which shows a delete that was recorded twice.
VACUUM;
-- @check
