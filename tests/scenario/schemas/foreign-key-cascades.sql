-- The target has the source's cascades. They must neither repeat a change nor take rows with them.
-- @also least-rights
CREATE TABLE shelf (id int PRIMARY KEY, label text);
CREATE TABLE jar (id int PRIMARY KEY, shelf int REFERENCES shelf ON DELETE CASCADE ON UPDATE CASCADE);
INSERT INTO shelf VALUES (1,'a'),(2,'b'),(3,'c'); INSERT INTO jar VALUES (10,1),(20,2),(30,3);
-- @on all
CREATE TABLE shelf (id int PRIMARY KEY, label text); CREATE TABLE jar (id int PRIMARY KEY, shelf int,
 FOREIGN KEY (shelf) REFERENCES shelf (id) ON DELETE CASCADE ON UPDATE CASCADE);
-- @change
UPDATE shelf SET label='z' WHERE id=3;
UPDATE shelf SET id=4 WHERE id=1;
DELETE FROM shelf WHERE id=2;
INSERT INTO shelf VALUES (2,'again'); INSERT INTO jar VALUES (21,2);
-- @check
SELECT * FROM jar ORDER BY id;
-- = 10|4
-- = 21|2
-- = 30|3
