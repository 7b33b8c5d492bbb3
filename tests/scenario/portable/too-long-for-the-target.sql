-- A narrower column is accepted, but no value is cut to fit it.
-- @only one-cycle
CREATE TABLE label (id int PRIMARY KEY, caption text);
-- @on postgresql,mariadb
CREATE TABLE label (id int PRIMARY KEY, caption varchar(4));
-- @change
INSERT INTO label VALUES (1,'éééé'),(4711,'fives');
-- @stops postgresql,mariadb label 4711 caption
-- @check
