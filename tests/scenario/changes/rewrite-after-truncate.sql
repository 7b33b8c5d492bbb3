-- The truncation explains one new file for the table, but not the second.
-- @only one-cycle
CREATE TABLE sack (id int PRIMARY KEY, kg int);
-- @change
-- @refreshes all
-- @when one-transaction BEGIN;
TRUNCATE sack; INSERT INTO sack VALUES (1,5);
ALTER TABLE sack ALTER kg TYPE int USING kg*1000;
-- @when one-transaction COMMIT;
-- @check
