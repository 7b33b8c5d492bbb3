-- A new column needs no refresh, even if it is written before our triggers know it.
-- @every-target
CREATE TABLE tent (id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO tent VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd');
-- @change
UPDATE tent SET name = 'before' WHERE id = 1;
ALTER TABLE tent ADD colour TEXT NOT NULL DEFAULT 'it''s olive';
ALTER TABLE tent ADD poles INT DEFAULT '4';
ALTER TABLE tent ADD note TEXT;
UPDATE tent SET colour = 'red', note = 'torn' WHERE id = 2;
UPDATE tent SET id = 20, poles = NULL WHERE id = 2;
INSERT INTO tent VALUES (5, 'e', 'blue', 6, NULL), (6, 'f', 'green', 7, 'gone');
DELETE FROM tent WHERE id IN (3, 6);
-- @check
UPDATE tent SET poles = poles + 1;
-- @check
