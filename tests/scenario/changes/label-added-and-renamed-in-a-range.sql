-- The unseen label is the bound of a range in a multirange.
CREATE TYPE stage AS ENUM ('new', 'a "b", (c)\', '[x]', '', 'done');
CREATE TYPE stage_range AS RANGE (subtype = stage);
CREATE TABLE crate (id int PRIMARY KEY, span stage_range, spans stage_multirange);
-- @only one-cycle
-- @change
INSERT INTO crate SELECT row_number() OVER (), stage_range(s, NULL),
  stage_multirange(stage_range(NULL, s, '()'), stage_range(s, 'done', '(]'))
FROM unnest(enum_range(NULL::stage)) s;
INSERT INTO crate VALUES (99, 'empty', '{}');
-- @check
-- @stops all crate refresh
ALTER TYPE stage ADD VALUE 'shiped';
INSERT INTO crate VALUES (100, NULL, '{[new,new],[done,shiped]}');
ALTER TYPE stage RENAME VALUE 'shiped' TO 'shipped';
-- @check
