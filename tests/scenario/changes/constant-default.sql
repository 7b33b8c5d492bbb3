-- A column with a constant default is added likewise, with no copy. Changes from before it, in the
-- same transaction too, leave its rows with that value.
-- @slow
-- @every-target
CREATE TABLE tent (id int PRIMARY KEY, size int);
CREATE TABLE peg (size int);
INSERT INTO tent VALUES (1, 1), (2, 2); INSERT INTO peg VALUES (1), (2), (3);
-- @change
INSERT INTO tent VALUES (3, 3); UPDATE peg SET size = 4 WHERE size = 1;
BEGIN;
UPDATE tent SET size = 9 WHERE id = 1;
ALTER TABLE tent ADD colour text DEFAULT 'it''s \ olive', ADD sold boolean NOT NULL DEFAULT false, ADD price numeric(6,2) DEFAULT 9,
  ADD seen timestamptz DEFAULT now(), ADD seal bytea DEFAULT '\x00ff', ADD sizes int[] DEFAULT '{1,2}', ADD weight float8 DEFAULT 0.1;
UPDATE tent SET colour = NULL WHERE id = 2;
ALTER TABLE tent ALTER sold DROP DEFAULT;
COMMIT;
ALTER TABLE peg ADD bent int DEFAULT 0;
DELETE FROM peg WHERE size = 2;
-- @check
