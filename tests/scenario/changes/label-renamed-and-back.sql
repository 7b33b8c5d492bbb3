-- The log has a label that the catalogue no longer shows a trace of, but for its row's version.
CREATE TYPE stage AS ENUM ('new', 'sent');
CREATE TABLE crate (id int PRIMARY KEY, stage stage);
INSERT INTO crate VALUES (1, 'new');
-- @only one-cycle
-- @change
-- @refreshes all
ALTER TYPE stage RENAME VALUE 'sent' TO 'shipped';
INSERT INTO crate VALUES (2, 'shipped');
ALTER TYPE stage RENAME VALUE 'shipped' TO 'sent';
-- @check
