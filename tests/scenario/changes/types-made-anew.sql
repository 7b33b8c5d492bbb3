-- A type or collation that is made anew under its name is made anew at the target too.
-- @slow
-- @only one-cycle least-rights
CREATE TYPE rank AS ENUM ('low', 'high');
CREATE DOMAIN code AS varchar(3);
CREATE DOMAIN positive AS int CONSTRAINT above_zero CHECK (VALUE > 0);
CREATE COLLATION natural_order (provider = icu, locale = 'und');
CREATE TYPE pair AS (a int, b int, tag text COLLATE natural_order);
CREATE TABLE task (id int PRIMARY KEY, rank rank, ranks rank[]);
CREATE TABLE part (id int PRIMARY KEY, code code, count positive, pair pair);
CREATE TABLE file (id int PRIMARY KEY, name text COLLATE natural_order);
INSERT INTO task VALUES (1, 'low', '{high}'), (2, 'high', '{low}');
INSERT INTO part VALUES (1, 'abc', 1, '(1,2,a)');
INSERT INTO file VALUES (1, 'a10'), (2, 'a9');
-- @change
ALTER DOMAIN positive DROP CONSTRAINT above_zero;
INSERT INTO part VALUES (2, 'x', -1, NULL);
-- @check
BEGIN;
ALTER TYPE pair RENAME ATTRIBUTE a TO c; ALTER TYPE pair RENAME ATTRIBUTE b TO a;
COMMIT;
-- @check
-- @on postgresql
SELECT (pair).a, (pair).tag < 'B' FROM part WHERE id = 1;
-- = 2|t
BEGIN;
ALTER TYPE rank RENAME TO old_rank; CREATE TYPE rank AS ENUM ('high', 'low');
ALTER TABLE task ALTER rank TYPE rank USING rank::text::rank, ALTER ranks TYPE rank[] USING ranks::text::rank[];
ALTER DOMAIN code RENAME TO old_code; CREATE DOMAIN code AS varchar(9);
ALTER TABLE part ALTER code TYPE code;
ALTER TABLE part DROP pair; DROP TYPE pair;
ALTER COLLATION natural_order RENAME TO old_order;
CREATE COLLATION natural_order (provider = icu, locale = 'und-u-kn');
ALTER TABLE file ALTER name TYPE text COLLATE natural_order;
DROP TYPE old_rank, old_code; DROP COLLATION old_order;
COMMIT;
-- @may-refresh all
INSERT INTO part VALUES (3, 'abcdefghi', 1);
-- @check
-- @on postgresql
SELECT (SELECT id FROM task ORDER BY rank LIMIT 1), (SELECT id FROM file ORDER BY name LIMIT 1),
  (SELECT count(*) FROM pg_type WHERE typname LIKE 'ibmsnap_former%');
-- = 2|2|0
-- @on all
SELECT code FROM part WHERE id = 3;
-- = abcdefghi
