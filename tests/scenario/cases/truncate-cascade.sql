-- A truncation is atomic with the rest of its transaction, under a foreign key at the target too.
-- MariaDB's own TRUNCATE would commit.
-- @only one-cycle least-rights
CREATE TABLE hive (id int PRIMARY KEY);
CREATE TABLE frame (id int PRIMARY KEY, hive int REFERENCES hive);
INSERT INTO hive VALUES (1),(2); INSERT INTO frame VALUES (10,1),(20,2);
-- @on all
CREATE TABLE hive (id int PRIMARY KEY); CREATE TABLE frame
 (id int PRIMARY KEY, hive int, FOREIGN KEY (hive) REFERENCES hive (id));
-- @change
BEGIN; INSERT INTO hive VALUES (3); TRUNCATE hive CASCADE;
INSERT INTO hive VALUES (2); INSERT INTO frame VALUES (21,2); COMMIT;
-- @capture run --once
-- @kill-apply all apply-before-commit
-- @on all
SELECT count(*) FROM hive JOIN frame ON frame.hive=hive.id;
-- = 2
-- @check
SELECT * FROM hive FULL JOIN frame ON frame.hive=hive.id;
-- = 2|21|2
