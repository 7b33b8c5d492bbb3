-- Rows move between partitions, two levels deep, one with a dropped column and its own order.
-- @also least-rights
CREATE TABLE visit (id int, zone text, memo text, PRIMARY KEY (id,zone)) PARTITION BY LIST (zone);
CREATE TABLE visit_north PARTITION OF visit FOR VALUES IN ('n') PARTITION BY HASH (id);
CREATE TABLE visit_n0 PARTITION OF visit_north FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE visit_n1 PARTITION OF visit_north FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE visit_rest (memo text, gone int, zone text NOT NULL, id int NOT NULL);
ALTER TABLE visit_rest DROP gone; ALTER TABLE visit ATTACH PARTITION visit_rest DEFAULT;
INSERT INTO visit SELECT g, 'n', 'first' FROM generate_series(1,6) g;
-- @change
UPDATE visit SET zone='s' WHERE id<3;
INSERT INTO visit_rest VALUES ('direct','w',7); UPDATE visit SET memo='second' WHERE id%2=0;
DELETE FROM visit WHERE id IN (1,3);
-- @check
