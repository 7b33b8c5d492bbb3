-- Codes that no conversion from Unicode yields, such as second codes for one character. Those that
-- Unicode lacks stop the set: see code-beyond-unicode.sql.
-- @slow
-- @only one-cycle refresh
SET sql_mode='', group_concat_max_len=100000;
SELECT GROUP_CONCAT('in_',character_set_name,' text CHARACTER SET ',character_set_name),
 GROUP_CONCAT('GROUP_CONCAT(IF(LOCATE(''?'',CONVERT(CONVERT(code USING ',character_set_name,') USING utf8mb4) COLLATE utf8mb4_bin),NULL,CONVERT(code USING ',character_set_name,')) ORDER BY code SEPARATOR '''')')
 INTO @columns, @values FROM information_schema.character_sets
 WHERE character_set_name NOT IN ('binary','ucs2')
-- @from mysql AND character_set_name<>'ascii'
 AND character_set_name NOT LIKE 'utf%';
SET @ddl=CONCAT('CREATE TABLE codes (first int PRIMARY KEY, ',@columns,')');
PREPARE ddl FROM @ddl; EXECUTE ddl;
-- @change
CREATE TEMPORARY TABLE sequences (first int, code varbinary(3));
INSERT INTO sequences WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i<255)
 SELECT 0, CHAR(i) FROM n
 UNION ALL SELECT a.i, CHAR(a.i,b.i) FROM n a, n b WHERE a.i>128 AND b.i>63
 UNION ALL SELECT 256+a.i, CHAR(143,a.i,b.i) FROM n a, n b WHERE a.i IN (162,176,243,245) AND b.i>160;
SET @dml=CONCAT('INSERT INTO codes SELECT first, ',@values,' FROM sequences GROUP BY first');
PREPARE dml FROM @dml; EXECUTE dml;
-- @check
