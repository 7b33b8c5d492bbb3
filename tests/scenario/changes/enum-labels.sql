-- A new label reaches a PostgreSQL target's type. A renamed one changes values that no log shows.
-- @also least-rights
CREATE TYPE phase AS ENUM ('new','done');
CREATE TABLE job (id int PRIMARY KEY, phase phase);
INSERT INTO job VALUES (1,'new');
-- @change
-- @may-refresh all
ALTER TYPE phase ADD VALUE 'held' BEFORE 'done';
INSERT INTO job VALUES (2,'held');
-- @check
-- @refreshes all
ALTER TYPE phase RENAME VALUE 'new' TO 'fresh';
-- @check
