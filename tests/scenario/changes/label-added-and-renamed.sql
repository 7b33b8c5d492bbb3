-- The log has a label that Capture never saw in the catalogue.
CREATE TYPE stage AS ENUM ('new');
CREATE TABLE crate (id int PRIMARY KEY, stage stage);
-- @only one-cycle
-- @change
-- @stops all crate refresh
ALTER TYPE stage ADD VALUE 'shiped';
INSERT INTO crate VALUES (1,'shiped');
ALTER TYPE stage RENAME VALUE 'shiped' TO 'shipped';
-- @check
