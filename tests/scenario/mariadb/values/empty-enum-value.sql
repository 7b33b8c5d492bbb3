-- A lax session leaves the empty value in an ENUM that has no such label.
CREATE TABLE pick (id int PRIMARY KEY, e enum('a', 'b') NOT NULL);
CREATE TABLE loose (e enum('a', 'b'), n int);
SET sql_mode = 'ANSI_QUOTES';
INSERT INTO pick VALUES (1, 'zz'), (2, 'a'); INSERT INTO loose VALUES ('zz', 1), ('zz', 2), (NULL, 3), ('a', 4);
-- @change
UPDATE pick SET e = 'zz' WHERE id = 2; INSERT INTO pick VALUES (3, 'zz');
UPDATE loose SET n = 5 WHERE n = 1; DELETE FROM loose WHERE n > 2 AND n < 5;
-- @check
-- @apply all refresh --set main pick --later
-- @refreshes all
-- @check
