-- Children lie before their parents, both in the table and in one statement.
-- @also least-rights
CREATE TABLE staff (id int PRIMARY KEY, boss int REFERENCES staff);
INSERT INTO staff VALUES (1,2),(2,3),(3,NULL);
-- @on all
CREATE TABLE staff (id int PRIMARY KEY, boss int, FOREIGN KEY (boss) REFERENCES staff (id));
-- @change
INSERT INTO staff VALUES (4,5),(5,6),(6,6);
UPDATE staff SET boss=4 WHERE id=3;
DELETE FROM staff WHERE id<4;
-- @check
