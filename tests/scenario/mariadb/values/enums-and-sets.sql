-- More than 255 labels, 64 members, labels that look like numbers or syntax, and the empty label.
-- @slow
-- @only one-cycle refresh
SET group_concat_max_len=100000;
SET @labels=(WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i<300)
 SELECT GROUP_CONCAT('''l',i,'''' ORDER BY i) FROM n);
SET @ddl=CONCAT('CREATE TABLE many (id int PRIMARY KEY, e enum(',@labels,'), s9 set(',SUBSTRING_INDEX(@labels,',',9),
 '), s64 set(',SUBSTRING_INDEX(@labels,',',64),'))');
PREPARE ddl FROM @ddl; EXECUTE ddl;
CREATE TABLE odd (e enum('2','1','0','','a,b','back\slash','(x)','NULL',' lead') PRIMARY KEY, s set('4','2','1','it''s'));
-- @change
INSERT INTO many VALUES (1,'l1','',''),(2,'l255','l9','l64'),(3,'l256',511,18446744073709551615),(4,'l300','l1,l8','l32,l33');
INSERT INTO many (id) VALUES (5);
INSERT INTO odd VALUES (1,1),(2,2),(3,4),(4,0),(5,15),(6,8),(7,NULL),(8,3),(9,5);
-- @check
DELETE FROM odd WHERE e='1'; UPDATE odd SET s='1' WHERE e='2';
-- @check
