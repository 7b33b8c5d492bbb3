-- Unicode's first plane and a part of its second, in each character set that the server has. What
-- a set lacks becomes a question mark at the source.
-- @slow
-- @only one-cycle refresh
SET sql_mode='', group_concat_max_len=100000;
SELECT GROUP_CONCAT('in_',character_set_name,' text CHARACTER SET ',character_set_name), GROUP_CONCAT('chars')
 INTO @columns, @values FROM information_schema.character_sets WHERE character_set_name<>'binary';
SET @ddl=CONCAT('CREATE TABLE repertoire (page int PRIMARY KEY, ',@columns,')');
PREPARE ddl FROM @ddl; EXECUTE ddl;
-- @change
CREATE TEMPORARY TABLE pages (page int, chars text CHARACTER SET utf8mb4);
INSERT INTO pages WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i+1 FROM n WHERE i<511)
 SELECT high.i, GROUP_CONCAT(CONVERT(CHAR(high.i*256+low.i USING utf32) USING utf8mb4) ORDER BY low.i SEPARATOR '')
 FROM n high, n low WHERE low.i<256 AND high.i+low.i>0 AND (high.i<216 OR high.i BETWEEN 224 AND 255 OR high.i=502)
 GROUP BY high.i;
SET @dml=CONCAT('INSERT INTO repertoire SELECT page, ',@values,' FROM pages');
PREPARE dml FROM @dml; EXECUTE dml;
-- @check
-- @on all
SELECT substr(in_koi8r,17,2), substr(in_latin1,17,2), substr(in_utf16le,17,2) FROM repertoire WHERE page=4;
-- = АБ|??|АБ
