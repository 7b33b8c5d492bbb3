-- No order of the two net updates satisfies the target's second unique index.
-- @only one-cycle
CREATE TABLE locker (id int PRIMARY KEY, tag varchar(8) NOT NULL UNIQUE);
INSERT INTO locker VALUES (5,'red'),(6,'blue'),(7,'gold');
-- @on all
CREATE TABLE locker (id int PRIMARY KEY, tag varchar(8) NOT NULL UNIQUE);
-- @change
DELETE FROM locker WHERE id=7;
INSERT INTO locker VALUES (1,'gold');
UPDATE locker SET tag='spare' WHERE id=5;
UPDATE locker SET tag='red' WHERE id=6;
UPDATE locker SET tag='blue' WHERE id=5;
-- @check
