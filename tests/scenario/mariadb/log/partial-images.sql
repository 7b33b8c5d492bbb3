-- A column that an image leaves out is not NULL, and the table says why it was refreshed.
-- @only one-cycle
CREATE TABLE note (id int PRIMARY KEY, n int DEFAULT 7, body text, doc json);
CREATE TABLE whole (id int PRIMARY KEY);
INSERT INTO note VALUES (1,1,'long',JSON_OBJECT('a',1,'pad',REPEAT('p',200)));
-- @change
SET binlog_row_image='NOBLOB'; UPDATE note SET n=2;
-- @refreshes all
-- @check
-- @on store
SELECT source_table FROM ibmsnap_register WHERE reload_reason LIKE '%binlog_row_image%';
-- = note
SET binlog_row_image='MINIMAL'; INSERT INTO note (id) VALUES (2);
-- @refreshes all
-- @check
SET binlog_row_image='FULL';
-- @from mysql SET binlog_row_value_options='PARTIAL_JSON';
-- @from mysql @may-refresh all
UPDATE note SET doc=JSON_REPLACE(doc,'$.a',2);
-- @check
