-- The copy is renamed with its rows.
CREATE TABLE cart (id int PRIMARY KEY);
INSERT INTO cart VALUES (1);
-- @change
-- There the first copy's tracer is placed only when Capture next runs, after the rename.
-- @from distribution @may-refresh all
INSERT INTO cart VALUES (2);
ALTER TABLE cart RENAME TO basket;
INSERT INTO basket VALUES (3);
-- @check
-- @from distribution @may-refresh all
-- @from mariadb,mysql RENAME TABLE basket TO hamper;
-- @from sqlite ALTER TABLE basket RENAME TO hamper;
DELETE FROM hamper WHERE id=1;
-- @check
