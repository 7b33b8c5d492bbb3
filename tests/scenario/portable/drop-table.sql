-- The copy is kept with the table's last rows, and the rest of the set goes on.
-- @only one-cycle
CREATE TABLE draft (id int PRIMARY KEY);
CREATE TABLE final (id int PRIMARY KEY);
INSERT INTO draft VALUES (1);
-- @change
INSERT INTO draft VALUES (2);
DROP TABLE draft;
INSERT INTO final VALUES (1);
-- @check
-- @reports all draft
-- @on all
SELECT * FROM draft ORDER BY id;
-- = 1
-- = 2
