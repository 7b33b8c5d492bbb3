-- A code that its character set does not assign would arrive as a question mark.
-- @only one-cycle
CREATE TABLE label (id int PRIMARY KEY, words varchar(9) CHARACTER SET cp1250);
-- @change
INSERT INTO label VALUES (1, _cp1250 x'4181');
-- @from mariadb @stops all label cp1250 "AS BINARY"
-- @from mysql @stops all label warns "AS BINARY"
-- @check
