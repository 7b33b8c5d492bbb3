-- One of several identical rows changes, and json has no equality operator. Registering a keyless
-- table must never make the application's own updates fail.
-- @slow
CREATE TABLE coin (face int, meta json);
-- @unless default-identity ALTER TABLE coin REPLICA IDENTITY FULL;
INSERT INTO coin VALUES (5,'{}'),(5,'{}'),(5,'{}');
-- @change
DELETE FROM coin WHERE ctid=(SELECT min(ctid) FROM coin);
UPDATE coin SET face=9 WHERE ctid=(SELECT min(ctid) FROM coin);
-- @check
SELECT face,count(*) FROM coin GROUP BY 1 ORDER BY 1;
-- = 5|1
-- = 9|1
