-- A narrower column is accepted, but no value is cut to fit it. Widening it is a remedy.
-- @slow
-- @only one-cycle refresh
CREATE TABLE label (id int PRIMARY KEY, caption text);
-- @on postgresql,mariadb
CREATE TABLE label (id int PRIMARY KEY, caption varchar(4));
-- @change
-- @stops postgresql,mariadb label 4711 caption --column
-- @unless blanks INSERT INTO label VALUES (1,'éééé'),(4711,'fives');
-- Both engines drop excess blanks without a word.
-- @when blanks INSERT INTO label VALUES (1,'éééé'),(4711,'four ');
-- @check
-- @on postgresql
ALTER TABLE label ALTER caption TYPE text;
-- @on mariadb
ALTER TABLE label MODIFY caption text;
-- @resumes all
-- @may-refresh postgresql,mariadb
-- @check
