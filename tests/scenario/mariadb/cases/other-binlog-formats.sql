-- A session may log partial images or statements whatever the server's settings are.
-- @only one-cycle
-- @unless compressed @server
-- @when compressed @from mariadb @server log_bin_compress=ON log_bin_compress_min_len=10
-- @when compressed @from mysql @server binlog_transaction_compression=ON
CREATE TABLE lamp (id int PRIMARY KEY, watts int, label text);
INSERT INTO lamp VALUES (1,40,REPEAT('l',900)),(2,40,'hall');
-- @change
SET SESSION binlog_row_image='MINIMAL'; UPDATE lamp SET watts=60 WHERE id=1;
-- @refreshes all
-- @check
-- @reports all lamp binlog_row_image
SET SESSION binlog_format='STATEMENT'; /* batch */ UPDATE lamp SET watts=75 WHERE id=2;
-- @refreshes all
-- @check
-- @reports all statement
-- @on all
SELECT id, watts, length(label) FROM lamp ORDER BY id;
-- = 1|60|900
-- = 2|75|4
