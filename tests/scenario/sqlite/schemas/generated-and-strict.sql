-- Computed values arrive as values. A STRICT table's ANY column converts nothing.
-- @only one-cycle refresh
CREATE TABLE box (id integer PRIMARY KEY, side int, area int AS (side*side), tag text AS ('n' || side) STORED UNIQUE);
CREATE TABLE bag (id integer PRIMARY KEY, thing any, n int) STRICT;
-- @change
INSERT INTO box (id,side) VALUES (1,2),(2,3),(3,NULL); UPDATE box SET side=5 WHERE id=1; REPLACE INTO box (id,side) VALUES (4,3);
INSERT INTO bag VALUES (1,'007',1),(2,7,2);
-- @check
