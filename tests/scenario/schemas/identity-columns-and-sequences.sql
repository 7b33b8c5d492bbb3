-- An existing PostgreSQL target takes the source's numbers, and can carry on from them.
-- @also refresh least-rights
CREATE TABLE ticket (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, turn serial,
 twice int GENERATED ALWAYS AS (turn*2) STORED, memo text);
INSERT INTO ticket (memo) VALUES ('a'),('b');
-- @on postgresql
CREATE TABLE ticket (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, turn serial,
 twice int GENERATED ALWAYS AS (turn*2) STORED, memo text);
-- @on mariadb
CREATE TABLE ticket (id int AUTO_INCREMENT PRIMARY KEY, turn int, twice int, memo text);
-- @change
INSERT INTO ticket (id,memo) OVERRIDING SYSTEM VALUE VALUES (0,'zero');
UPDATE ticket SET id=DEFAULT, turn=DEFAULT WHERE memo='a';
UPDATE ticket SET memo='c' WHERE memo='b';
-- @check
-- @on postgresql
INSERT INTO ticket (memo) VALUES ('taken over') RETURNING id > 3, turn > 4;
-- = t|t
