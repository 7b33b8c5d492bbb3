-- The usual migration: add, fill, drop the old one, and take its name.
-- @also least-rights
CREATE TABLE fare (id int PRIMARY KEY, price int);
INSERT INTO fare VALUES (1,250),(2,99);
-- @change
-- @may-refresh all
ALTER TABLE fare ADD price_new numeric(8,2);
UPDATE fare SET price_new=price/100.0;
BEGIN; ALTER TABLE fare DROP price; ALTER TABLE fare RENAME price_new TO price; COMMIT;
INSERT INTO fare VALUES (3,0.05);
-- @check
