-- One cycle reads rows of both shapes. SQLite's triggers miss the new column until they are made anew.
CREATE TABLE bolt (id int PRIMARY KEY, size int);
INSERT INTO bolt VALUES (1,4);
-- @change
INSERT INTO bolt VALUES (2,5);
ALTER TABLE bolt ADD finish text;
INSERT INTO bolt VALUES (3,6,'zinc'); UPDATE bolt SET finish='brass' WHERE id=1;
-- @check
UPDATE bolt SET finish='tin' WHERE id=2;
-- @check
