-- A column without a default needs no refresh. One cycle reads rows of both shapes.
-- @also least-rights
CREATE TABLE bolt (id int PRIMARY KEY, size int);
INSERT INTO bolt VALUES (1,4);
-- @change
INSERT INTO bolt VALUES (2,5);
ALTER TABLE bolt ADD finish text;
INSERT INTO bolt VALUES (3,6,'zinc'); UPDATE bolt SET finish='brass' WHERE id=1;
-- @check
SELECT id, finish FROM {cd:bolt} ORDER BY id;
-- = 1|brass
-- = 2|NULL
-- = 3|zinc
