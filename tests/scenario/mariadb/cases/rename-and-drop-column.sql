-- Old events are read against a newer catalogue, and no value lands in the wrong column.
-- @also least-rights
CREATE TABLE cask (id int PRIMARY KEY, junk int, vol int, age int);
INSERT INTO cask VALUES (1,0,50,3);
-- @change
INSERT INTO cask VALUES (2,0,60,4);
ALTER TABLE cask RENAME COLUMN vol TO litres;
ALTER TABLE cask DROP junk, MODIFY age int AFTER id;
INSERT INTO cask (id,age,litres) VALUES (3,5,70);
-- @check
-- @on all
SELECT id, litres, age FROM cask ORDER BY id;
-- = 1|50|3
-- = 2|60|4
-- = 3|70|5
