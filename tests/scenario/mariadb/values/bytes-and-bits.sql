-- The log drops the zeros that end a BINARY(n), in a key too.
-- @slow
-- @only one-cycle refresh
CREATE TABLE bytes (id binary(4) PRIMARY KEY, one binary(1), wide binary(255), v varbinary(255), vw varbinary(300),
 tb tinyblob, b blob, mb mediumblob, lb longblob);
CREATE TABLE bits (id bit(10) PRIMARY KEY, b1 bit(1), b7 bit(7), b8 bit(8), b9 bit(9), b33 bit(33), b64 bit(64));
-- @change
SET @every=(WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i+1 FROM n WHERE i<255)
 SELECT UNHEX(GROUP_CONCAT(LPAD(HEX(i),2,'0') ORDER BY i SEPARATOR '')) FROM n);
INSERT INTO bytes VALUES (x'00000000',x'00',x'00','','','','','',''),
 (x'01000000',x'20',x'612020',x'0000',x'2000',x'00',x'5c78',x'ff',x'27'),
 (x'ffffff20',x'ff',RIGHT(@every,255),LEFT(@every,255),@every,LEFT(@every,255),REPEAT(@every,255),REPEAT(@every,300),REPEAT(@every,5000));
INSERT INTO bytes (id) VALUES (x'00000001');
INSERT INTO bits VALUES (0,0,0,0,0,0,0),(1023,1,127,255,511,8589934591,18446744073709551615),
 (49,1,48,49,256,4294967296,9223372036854775808),(2,NULL,NULL,NULL,NULL,NULL,NULL);
-- @check
UPDATE bytes SET one=x'01'; DELETE FROM bytes WHERE id=x'01000000';
UPDATE bits SET id=512 WHERE id=49; DELETE FROM bits WHERE id=0;
-- @check
-- @on postgresql,sqlite
SELECT id, b9 FROM bits WHERE b7='0110000';
-- = 1000000000|100000000
