-- With --coerce-values an impossible date is -infinity, whether or not NULL is allowed, in a row that is then
-- changed and found by its values too.
-- @only one-cycle refresh
-- @subscribe postgresql --all --coerce-values
SET sql_mode='ALLOW_INVALID_DATES';
CREATE TABLE lease (id int PRIMARY KEY, d date, w datetime(6), i timestamp(2) NULL, sure timestamp NOT NULL, note text);
CREATE TABLE loose (d date, note varchar(9), n int);
-- @change
-- @stops clickhouse "no such date"
INSERT INTO lease VALUES (1,'0000-00-00','0000-00-00','0000-00-00','0000-00-00',CHAR(0)),
 (2,'2029-02-29','2029-04-31 01:02:03.5',NULL,'2029-01-01',CONCAT(CHAR(0),'a',CHAR(0),CHAR(0))),
 (3,'0000-01-01','2029-00-10 00:00:00','2029-01-01','2029-01-01','\\0'), (4,'2028-02-29','1900-02-29',NULL,'2029-01-01',NULL);
INSERT INTO loose VALUES ('0000-00-00',CONCAT('a',CHAR(0)),1),('2029-02-30','b',2),('2029-02-30','b',2);
-- @check
UPDATE lease SET d='2029-03-01' WHERE id=1; UPDATE lease SET d='2029-06-31' WHERE id=4;
UPDATE loose SET n=5 WHERE n=1; DELETE FROM loose WHERE n=2 LIMIT 1;
-- @check
-- @on postgresql
SELECT w, i, sure FROM lease WHERE id=1;
-- = -infinity|-infinity|-infinity
