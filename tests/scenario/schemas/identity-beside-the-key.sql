-- The replica identity is not the primary key, or is nothing at all.
CREATE TABLE pass (id int PRIMARY KEY, serial int NOT NULL UNIQUE);
ALTER TABLE pass REPLICA IDENTITY USING INDEX pass_serial_key;
CREATE TABLE stub (id int PRIMARY KEY, n int);
ALTER TABLE stub REPLICA IDENTITY NOTHING;
INSERT INTO pass VALUES (1,10),(2,20); INSERT INTO stub VALUES (1,1),(2,2);
-- @change
UPDATE pass SET id=3 WHERE id=1; UPDATE stub SET id=3 WHERE id=1;
DELETE FROM pass WHERE id=2; DELETE FROM stub WHERE id=2;
-- @check
