-- Compressed rows and statements are followed like any others, with or without checksums.
-- @only one-cycle
-- @from mariadb @server log_bin_compress=ON log_bin_compress_min_len=10
-- @from mysql @server binlog_transaction_compression=ON
CREATE TABLE page (id int PRIMARY KEY, body mediumtext);
-- @change
INSERT INTO page VALUES (1,REPEAT('gone',500)); TRUNCATE TABLE page;
INSERT INTO page VALUES (2,REPEAT('a',300000)),(3,'b'),(4,REPEAT('c',999));
UPDATE page SET body=CONCAT(body,'!'); DELETE FROM page WHERE id=4;
ALTER TABLE page RENAME COLUMN body TO words;
SET GLOBAL binlog_checksum=NONE;
INSERT INTO page VALUES (5,REPEAT('d',999));
-- @check
INSERT INTO page VALUES (6,REPEAT('e',999)); SET GLOBAL binlog_checksum=CRC32; DELETE FROM page WHERE id=2;
-- @check
