-- Log order itself collides here, and MariaDB and SQLite cannot defer uniqueness.
-- @only one-cycle least-rights
CREATE TABLE playlist (id int PRIMARY KEY, pos int NOT NULL, UNIQUE (pos) DEFERRABLE INITIALLY DEFERRED);
INSERT INTO playlist VALUES (1,1),(2,2),(3,3);
-- @on all
CREATE TABLE playlist (id int PRIMARY KEY, pos int NOT NULL UNIQUE);
-- @change
UPDATE playlist SET pos=pos%3+1;
-- @check
SELECT * FROM playlist ORDER BY id;
-- = 1|2
-- = 2|3
-- = 3|1
