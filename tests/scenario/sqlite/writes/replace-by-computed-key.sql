-- The key of a row that is being updated comes from columns that the statement leaves alone.
-- @only one-cycle
CREATE TABLE path (id integer PRIMARY KEY, folder text NOT NULL, file text, whole text AS (folder || '/' || file) STORED UNIQUE, tag text AS (json_object(folder, file)));
INSERT INTO path (id,folder,file) VALUES (1,'x','1'),(2,'x','2');
-- @change
UPDATE OR REPLACE path SET file='1' WHERE id=2;
-- @check
