-- A default at the target does not stand in the way of a new type, and stays if that can hold it.
-- @only one-cycle
-- @slow
-- @every-target
CREATE TABLE tent (id int PRIMARY KEY, poles varchar(9), colour varchar(9));
INSERT INTO tent VALUES (1, '3', '7');
-- @change
ALTER TABLE tent ADD pegs varchar(9) DEFAULT '8';
-- @check
-- @on postgresql,mariadb
ALTER TABLE tent ALTER poles SET DEFAULT '2', ALTER colour SET DEFAULT 'olive';
ALTER TABLE tent ALTER pegs DROP DEFAULT, ALTER pegs TYPE int USING pegs::int,
 ALTER poles TYPE int USING poles::int, ALTER colour TYPE int USING colour::int;
-- @refreshes all
-- @check
-- @reports postgresql,mariadb "colour has lost its default"
-- @on postgresql,mariadb
INSERT INTO tent (id) VALUES (2);
-- @on postgresql,mariadb
SELECT poles, coalesce(colour, 0), coalesce(pegs, 0) FROM tent WHERE id = 2;
-- = 2|0|0
