-- A transaction that began before the table was registered commits during its first refresh. In
-- the variant the slot and the set exist already, so making the slot does not wait it out.
-- @slow
-- @only one-cycle
-- @server
-- @when running CREATE TABLE elder (id int PRIMARY KEY);
-- @when running @change
CREATE TABLE tally (id int PRIMARY KEY, n int);
INSERT INTO tally VALUES (1,0);
BEGIN; INSERT INTO tally VALUES (2,0); UPDATE tally SET n=n+1;
-- @meanwhile tally
COMMIT;
UPDATE tally SET n=n+1;
-- @refreshes all
-- @check
SELECT * FROM tally ORDER BY id;
-- = 1|2
-- = 2|2
