-- Afterwards the table has the same names and types as before.
CREATE TABLE route (id int PRIMARY KEY, here text, there text);
INSERT INTO route VALUES (1,'Ayr','Bath');
-- @change
-- @may-refresh all
INSERT INTO route VALUES (2,'Cork','Derry');
BEGIN; ALTER TABLE route RENAME here TO spare; ALTER TABLE route RENAME there TO here;
ALTER TABLE route RENAME spare TO there; COMMIT;
INSERT INTO route (id,here,there) VALUES (3,'Ely','Fife');
-- @check
