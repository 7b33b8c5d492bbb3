-- The key changes, goes and comes back.
-- @slow
-- @only one-cycle
-- @every-target
CREATE TABLE seat (id int PRIMARY KEY, hall int NOT NULL);
INSERT INTO seat VALUES (1,1);
-- @change
ALTER TABLE seat DROP PRIMARY KEY, ADD PRIMARY KEY (id,hall); INSERT INTO seat VALUES (1,2);
-- @refreshes all
-- @check
ALTER TABLE seat DROP PRIMARY KEY; INSERT INTO seat VALUES (1,2);
-- @refreshes all
-- @check
ALTER TABLE seat ADD serial int AUTO_INCREMENT PRIMARY KEY; DELETE FROM seat WHERE serial=2;
-- @refreshes all
-- @check
