-- A column with a constant default is added likewise, with no copy. The value is the statement's,
-- whatever the default has become since.
-- @slow
-- @every-target
CREATE TABLE tent (id int PRIMARY KEY, size int);
INSERT INTO tent VALUES (1, 1), (2, 2);
-- @change
INSERT INTO tent VALUES (3, 3);
ALTER TABLE tent ADD colour varchar(20) DEFAULT 'it''s olive' NOT NULL, ADD sold bool NOT NULL DEFAULT TRUE, ADD price decimal(6,2) DEFAULT -9.5,
  ADD pegs int NOT NULL, ADD shape enum('dome', 'ridge') DEFAULT 'ridge' AFTER id;
ALTER TABLE tent ALTER colour SET DEFAULT 'red';
UPDATE tent SET price = NULL WHERE id = 2;
-- @check
ALTER TABLE tent ADD rounded decimal(6,1) DEFAULT 1.25;
-- @refreshes all
-- @check
