-- The unseen label lies in a composite, among fields whose text looks like its punctuation.
CREATE TYPE stage AS ENUM ('new', 'a "b", (c)\', '[x]', '');
CREATE TYPE leg AS (gone int, note text, now stage, before stage[]);
ALTER TYPE leg DROP ATTRIBUTE gone;
CREATE TABLE crate (id int PRIMARY KEY, legs leg[]);
-- @only one-cycle
-- @change
INSERT INTO crate SELECT row_number() OVER (), ARRAY[ROW(note, s, ARRAY[s, NULL])::leg, NULL]
FROM unnest(enum_range(NULL::stage) || NULL::stage) s, unnest(ARRAY[NULL, '', '",(\', 'a]']) note;
-- @check
-- @stops all crate refresh
ALTER TYPE stage ADD VALUE 'shiped';
INSERT INTO crate VALUES (100, ARRAY[ROW('a,b', 'new', '{new,shiped}')::leg]);
ALTER TYPE stage RENAME VALUE 'shiped' TO 'shipped';
-- @check
