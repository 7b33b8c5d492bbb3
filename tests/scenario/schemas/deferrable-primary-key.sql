-- Two rows share a key in mid-statement. Such a key cannot be the replica identity.
-- @also least-rights
CREATE TABLE step (n int PRIMARY KEY DEFERRABLE INITIALLY DEFERRED, task text);
INSERT INTO step VALUES (1,'mix'),(2,'knead'),(3,'bake');
-- @change
UPDATE step SET n=n+1;
BEGIN; INSERT INTO step VALUES (2,'sift'); DELETE FROM step WHERE task='mix'; COMMIT;
UPDATE step SET n=6-n;
-- @check
SELECT * FROM step ORDER BY n;
-- = 2|bake
-- = 3|knead
-- = 4|sift
