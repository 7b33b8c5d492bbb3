-- A parent's copy holds its own rows only; the child is a table like any other.
CREATE TABLE vehicle (id int PRIMARY KEY, wheels int);
CREATE TABLE lorry (tonnes int, PRIMARY KEY (id)) INHERITS (vehicle);
INSERT INTO vehicle VALUES (1,2); INSERT INTO lorry VALUES (1,6,12),(2,8,30);
-- @change
UPDATE vehicle SET wheels=wheels+2;
DELETE FROM vehicle WHERE id=2;
-- @check
-- @on all
SELECT * FROM vehicle;
-- = 1|4
TRUNCATE ONLY vehicle;
-- @check
