-- While the key was gone one of its values was held twice, which changes by key cannot tell.
CREATE TABLE crate (id int PRIMARY KEY, label text);
INSERT INTO crate VALUES (1,'a'),(2,'b');
-- @change
-- @refreshes all
BEGIN; ALTER TABLE crate REPLICA IDENTITY FULL, DROP CONSTRAINT crate_pkey; INSERT INTO crate VALUES (1,'again'),(3,'c');
 DELETE FROM crate WHERE label='again'; ALTER TABLE crate ADD PRIMARY KEY (id); COMMIT;
-- @check
