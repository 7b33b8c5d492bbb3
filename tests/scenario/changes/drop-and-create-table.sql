-- The copy under a name follows the table that has it, with no word from the user.
-- @only one-cycle
CREATE TABLE rota (id int PRIMARY KEY);
INSERT INTO rota VALUES (1);
-- @change
DROP TABLE rota; CREATE TABLE rota (id int PRIMARY KEY); INSERT INTO rota VALUES (2);
-- @refreshes all
-- @check
INSERT INTO rota VALUES (3);
-- @check
-- @on all
SELECT * FROM rota ORDER BY id;
-- = 2
-- = 3
