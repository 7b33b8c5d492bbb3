-- Nothing to update but the key; and more text columns than a MariaDB row of VARCHARs can hold.
-- @only one-cycle refresh
CREATE TABLE pairing (a int, b int, PRIMARY KEY (a,b));
CREATE TABLE form (id int PRIMARY KEY);
DO $$ BEGIN FOR i IN 1..120 LOOP EXECUTE format('ALTER TABLE form ADD f%s varchar(255) DEFAULT %L', i, i); END LOOP; END $$;
INSERT INTO pairing VALUES (1,1),(1,2);
-- @change
UPDATE pairing SET a=a; UPDATE pairing SET b=3 WHERE b=2;
INSERT INTO form (id) SELECT generate_series(1,400); UPDATE form SET f120=NULL WHERE id%2=0;
-- @check
