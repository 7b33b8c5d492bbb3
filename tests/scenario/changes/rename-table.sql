-- The copy is renamed with its rows, and follows a move to another schema.
-- @slow
-- @also least-rights
-- @every-target
CREATE TABLE cart (id int PRIMARY KEY);
INSERT INTO cart VALUES (1);
-- @change
INSERT INTO cart VALUES (2);
ALTER TABLE cart RENAME TO basket;
INSERT INTO basket VALUES (3);
-- @check
CREATE SCHEMA shop; ALTER TABLE basket SET SCHEMA shop;
DELETE FROM shop.basket WHERE id=1;
-- @check
