-- The empty array differs from NULL, and row 3 has two elements. The target lacks the type.
-- @only one-cycle refresh least-rights
CREATE TYPE "Spice" AS ENUM ('mace','star anise','a,b');
CREATE TABLE blend (id int PRIMARY KEY, parts "Spice"[]);
INSERT INTO blend VALUES (1,'{mace,"star anise"}');
-- @change
INSERT INTO blend VALUES (2,'{}'),(3,'{"a,b",NULL}'),(4,NULL);
-- @check
-- @on postgresql
SELECT id, cardinality(parts), pg_typeof(parts) FROM blend ORDER BY id;
-- = 1|2|"Spice"[]
-- = 2|0|"Spice"[]
-- = 3|2|"Spice"[]
-- = 4|NULL|"Spice"[]
