-- An attached partition brings rows that are in no log, and has its own column order.
-- @also least-rights
-- Until it is attached, the rule would give crop_b a first copy of its own.
-- @register --all --exclude crop_b
-- @ignore all crop_b
CREATE TABLE crop (id int, yr int, kg int, PRIMARY KEY (id,yr)) PARTITION BY LIST (yr);
CREATE TABLE crop_a PARTITION OF crop FOR VALUES IN (2030);
INSERT INTO crop VALUES (1,2030,5),(2,2030,6);
-- @change
CREATE TABLE crop_b (kg int, yr int NOT NULL, id int NOT NULL);
INSERT INTO crop_b VALUES (70,2031,9);
ALTER TABLE crop ATTACH PARTITION crop_b FOR VALUES IN (2031);
UPDATE crop SET yr=2031 WHERE id=1;
TRUNCATE crop_a;
-- @refreshes clickhouse
-- @check
SELECT * FROM crop ORDER BY id;
-- = 1|2031|5
-- = 9|2031|70
-- From here on the new partition's changes come through the log.
UPDATE crop SET kg=71 WHERE id=9;
-- @check
