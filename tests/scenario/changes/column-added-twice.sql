-- A migration that was undone and run again: the first column's values must not reach the second.
CREATE TABLE crate (id int PRIMARY KEY, label text);
INSERT INTO crate VALUES (1,'a');
-- @change
-- @refreshes all
BEGIN; ALTER TABLE crate ADD kg int; UPDATE crate SET kg=7; ALTER TABLE crate DROP kg;
 ALTER TABLE crate ADD kg int; COMMIT;
-- @check
