-- Apply does what the foreign keys did, in its place among the other changes, and refreshes nothing.
-- The topmost parent is not registered.
-- @slow
-- @every-target
-- @also least-rights
-- @register town street lamp staff plot shed
-- @ignore all land
CREATE TABLE land (id int PRIMARY KEY);
CREATE TABLE town (id int PRIMARY KEY, land int, FOREIGN KEY (land) REFERENCES land(id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE street (id int PRIMARY KEY, town int, FOREIGN KEY (town) REFERENCES town(id) ON DELETE CASCADE ON UPDATE SET NULL);
CREATE TABLE lamp (street int, watts int, FOREIGN KEY (street) REFERENCES street(id) ON DELETE SET NULL ON UPDATE CASCADE);
CREATE TABLE staff (id int PRIMARY KEY, boss int, FOREIGN KEY (boss) REFERENCES staff(id) ON DELETE CASCADE);
CREATE TABLE plot (land int, n int, PRIMARY KEY (land, n), FOREIGN KEY (land) REFERENCES land(id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE shed (id int PRIMARY KEY, land int, n int, FOREIGN KEY (land, n) REFERENCES plot(land, n) ON DELETE CASCADE ON UPDATE CASCADE);
INSERT INTO land VALUES (1),(2),(3),(4); INSERT INTO town SELECT id,id FROM land; INSERT INTO street SELECT id,id FROM land;
INSERT INTO lamp VALUES (1,40),(1,40),(2,60),(3,60),(NULL,5);
INSERT INTO plot VALUES (1,1),(2,1),(2,2),(3,1); INSERT INTO shed VALUES (1,1,1),(2,2,1),(3,2,2),(4,2,NULL),(5,3,1);
INSERT INTO staff VALUES (1,NULL),(2,1),(3,2),(4,NULL),(5,3),(6,4);
-- @change
UPDATE street SET town = 1 WHERE id = 4;
UPDATE street SET town = 2 WHERE id = 1;
INSERT INTO lamp VALUES (4,100);
DELETE FROM land WHERE id = 1;
INSERT INTO land VALUES (1); INSERT INTO town VALUES (1,1);
-- @check
UPDATE land SET id = 9 WHERE id = 2;
UPDATE town SET id = 30 WHERE id = 3;
UPDATE street SET id = 20 WHERE id = 2;
UPDATE lamp SET watts = watts + 1;
DELETE FROM staff WHERE id = 1;
-- @check
BEGIN;
DELETE FROM land WHERE id > 2;
INSERT INTO land VALUES (9); INSERT INTO plot VALUES (9,1); INSERT INTO shed VALUES (2,9,1);
COMMIT;
-- @check
-- @on all
SELECT id FROM shed ORDER BY id;
-- = 2
-- = 4
