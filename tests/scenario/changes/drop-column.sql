-- The column leaves the copy, even where it was NOT NULL.
-- @also least-rights
CREATE TABLE lamp (id int PRIMARY KEY, wick text NOT NULL, watts int);
INSERT INTO lamp VALUES (1,'cotton',5);
-- @change
INSERT INTO lamp VALUES (2,'hemp',6);
ALTER TABLE lamp DROP wick;
INSERT INTO lamp VALUES (3,7); UPDATE lamp SET watts=50 WHERE id=1;
-- @check
-- @reports all lamp wick
-- @on all
SELECT * FROM lamp ORDER BY id;
-- = 1|50
-- = 2|6
-- = 3|7
