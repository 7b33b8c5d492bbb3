-- Rows that the source's collation calls equal, in types that are awkward to compare.
CREATE TABLE note (word varchar(9), ratio float, raw blob, flag bit(2), mode enum('x','y'), at time(1), spot point) CHARACTER SET utf8mb4;
INSERT INTO note SELECT word,0.1,x'00',1,'x','-00:00:00.5',POINT(1,2)
 FROM (SELECT 'a' word UNION ALL SELECT 'A' UNION ALL SELECT 'a ' UNION ALL SELECT 'á' UNION ALL SELECT '' UNION ALL SELECT NULL) words,
 (SELECT 1 UNION SELECT 2) twice;
-- @change
DELETE FROM note WHERE HEX(word)='41' LIMIT 1;
UPDATE note SET ratio=0.2 WHERE HEX(word)='6120' LIMIT 1;
DELETE FROM note WHERE word IS NULL LIMIT 1; UPDATE note SET word='Á' WHERE HEX(word)='C3A1';
-- @check
SELECT count(*) FROM note;
-- = 10
