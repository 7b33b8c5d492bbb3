-- A new table of the old name is another table: it reaches the kept copy only on the user's word.
-- @only one-cycle
CREATE TABLE rota (id int PRIMARY KEY);
INSERT INTO rota VALUES (1);
-- @change
DROP TABLE rota; CREATE TABLE rota (id int PRIMARY KEY); INSERT INTO rota VALUES (2);
-- @ignore all rota
-- @check
-- @reports all rota
-- @on all
SELECT * FROM rota;
-- = 1
-- @capture register rota
-- @apply all subscribe --source {source} --set main rota --replace
INSERT INTO rota VALUES (3);
-- @refreshes all
-- @check
-- @on all
SELECT * FROM rota ORDER BY id;
-- = 2
-- = 3
