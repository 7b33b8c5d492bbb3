-- A cascade passes through tables that are not registered, and into its own table.
-- @register town room staff
-- @ignore all land street house
CREATE TABLE land (id int PRIMARY KEY);
CREATE TABLE town (id int PRIMARY KEY, land int, FOREIGN KEY (land) REFERENCES land(id) ON DELETE CASCADE ON UPDATE SET NULL);
CREATE TABLE street (id int PRIMARY KEY, town int, FOREIGN KEY (town) REFERENCES town(id) ON DELETE CASCADE);
CREATE TABLE house (id int PRIMARY KEY, street int, FOREIGN KEY (street) REFERENCES street(id) ON DELETE CASCADE);
CREATE TABLE room (house int, FOREIGN KEY (house) REFERENCES house(id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE staff (id int PRIMARY KEY, boss int, FOREIGN KEY (boss) REFERENCES staff(id) ON DELETE CASCADE);
INSERT INTO land VALUES (1),(2),(3); INSERT INTO town SELECT id,id FROM land; INSERT INTO street SELECT id,id FROM land;
INSERT INTO house SELECT id,id FROM land; INSERT INTO room VALUES (1),(1),(2),(3);
INSERT INTO staff VALUES (1,NULL),(2,1),(3,2),(4,NULL);
-- @change
DELETE FROM land WHERE id=1;
-- @may-refresh all
-- @check
UPDATE land SET id=9 WHERE id=2; UPDATE house SET id=8 WHERE id=2;
DELETE FROM staff WHERE id=1;
-- @may-refresh all
-- @check
REPLACE INTO land VALUES (3);
-- @from mysql DELETE FROM land WHERE id=3;
-- @may-refresh all
-- @check
-- @on all
SELECT * FROM room;
-- = 8
