-- The unseen label is an element of an array, beside NULL.
CREATE TYPE stage AS ENUM ('new', 'it''s');
CREATE TABLE crate (id int PRIMARY KEY, stages stage[]);
-- @only one-cycle
-- @change
INSERT INTO crate VALUES (1,'{{new,NULL},{it''s,new}}'), (2,NULL), (3,'{}');
-- @check
-- @stops all crate refresh
ALTER TYPE stage ADD VALUE 'shiped';
INSERT INTO crate VALUES (4,'{new,NULL,shiped}');
ALTER TYPE stage RENAME VALUE 'shiped' TO 'shipped';
-- @check
