-- The log holds these as they are stored: short values plain, and long ones deflated in either way.
-- @slow
-- @needs mariadb
-- @only one-cycle refresh
CREATE TABLE packed (id int PRIMARY KEY, v varchar(255) COMPRESSED, w varchar(3000) COMPRESSED CHARACTER SET utf8mb4,
 t text COMPRESSED CHARACTER SET koi8r, b longblob COMPRESSED, vb varbinary(500) COMPRESSED, last varchar(5) CHARACTER SET greek);
-- @change
INSERT INTO packed VALUES (1,'','','','','',''),(2,'é','😀','я',x'00',x'ff00','α'),(3,NULL,NULL,NULL,NULL,NULL,NULL),
 (4,REPEAT('é',255),REPEAT('😀',3000),REPEAT('да',9000),REPEAT(x'00ff',200000),REPEAT(x'00',500),'ω');
SET column_compression_zlib_wrap=ON;
INSERT INTO packed VALUES (5,REPEAT('a',200),REPEAT('b',300),REPEAT('ю',300),UNHEX(CONCAT(SHA2('a',512),SHA2('b',512))),NULL,NULL);
-- @check
UPDATE packed SET last='β';
-- @check
