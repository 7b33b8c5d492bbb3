-- A restored dump drops and creates each table. The registration stays with the name.
CREATE TABLE rota (id int PRIMARY KEY);
INSERT INTO rota VALUES (1);
-- @change
INSERT INTO rota VALUES (2);
DROP TABLE IF EXISTS rota; CREATE TABLE rota (id int PRIMARY KEY, who text); INSERT INTO rota VALUES (3,'Noor');
-- @refreshes all
-- @check
INSERT INTO rota VALUES (4,'Ivo');
-- @check
