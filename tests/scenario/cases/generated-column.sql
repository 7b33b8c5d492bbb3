-- Before PostgreSQL 18 the log omits area, so a copy filled by the refresh could stay at 6.
-- @also refresh least-rights
CREATE TABLE plank (id int PRIMARY KEY, w int, area int GENERATED ALWAYS AS (w*h) STORED, h int);
INSERT INTO plank (id,w,h) VALUES (1,2,3);
-- @change
UPDATE plank SET w=5;
INSERT INTO plank (id,w,h) VALUES (2,4,4);
-- @check
SELECT * FROM plank ORDER BY id;
-- = 1|5|15|3
-- = 2|4|16|4
