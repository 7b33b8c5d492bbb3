-- Keys pass from row to row, and are deleted and inserted again.
CREATE TABLE queue (id int PRIMARY KEY, who text);
INSERT INTO queue VALUES (1,'ann'),(2,'bo'),(3,'cy');
-- @change
UPDATE queue SET id=id-1;
BEGIN; DELETE FROM queue WHERE id=1; INSERT INTO queue VALUES (1,'di'),(3,'ed'); COMMIT;
BEGIN; UPDATE queue SET id=9 WHERE id=3; DELETE FROM queue WHERE id=9; COMMIT;
BEGIN; DELETE FROM queue WHERE id=0; UPDATE queue SET id=0 WHERE id=2; COMMIT;
-- @check
SELECT * FROM queue ORDER BY id;
-- = 0|cy
-- = 1|di
