-- MariaDB and SQLite take "Name" for name.
CREATE TABLE person (id int PRIMARY KEY, name text);
INSERT INTO person VALUES (1,'ann');
-- @change
-- @stops mariadb,sqlite person Name --exclude-column
ALTER TABLE person ADD "Name" text;
UPDATE person SET "Name"='other';
-- @check
-- @on mariadb,sqlite
SELECT name FROM person;
-- = ann
