-- A nullable column needs no refresh wherever it is put. One that fills the old rows does.
-- @also least-rights
CREATE TABLE bolt (id int PRIMARY KEY, size int);
INSERT INTO bolt VALUES (1,4);
-- @change
INSERT INTO bolt VALUES (2,5);
ALTER TABLE bolt ADD finish text AFTER id, ADD COLUMN weight int FIRST;
INSERT INTO bolt VALUES (9,3,'zinc',6); UPDATE bolt SET finish='brass' WHERE id=1;
-- @check
ALTER TABLE bolt ADD colour varchar(9) DEFAULT 'grey';
-- @check
ALTER TABLE bolt ADD stock int NOT NULL;
-- @check
ALTER TABLE bolt ADD twice int AS (size*2) VIRTUAL;
-- @refreshes all
-- @check
