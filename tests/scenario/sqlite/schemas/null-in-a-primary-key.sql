-- A primary key that holds NULL is no key, so the copy does without.
-- @every-target
CREATE TABLE early (code text PRIMARY KEY, v int);
CREATE TABLE late (a int, b int, v int, PRIMARY KEY (a, b));
INSERT INTO early VALUES (NULL, 1), (NULL, 1), ('a', 2); INSERT INTO late VALUES (1, 1, 1);
-- @change
INSERT INTO late VALUES (1, NULL, 2), (1, NULL, 3);
UPDATE early SET v = v + 1;
-- @refreshes all
-- @check
DELETE FROM late WHERE v = 2; REPLACE INTO late VALUES (1, 1, 9);
-- @check
