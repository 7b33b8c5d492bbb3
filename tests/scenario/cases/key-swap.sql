-- An update of the key leaves no old row behind.
-- @only one-cycle least-rights
CREATE TABLE berth (dock int, slot int, boat text, PRIMARY KEY (dock,slot));
INSERT INTO berth VALUES (1,1,'tern'),(1,2,'skua');
-- @change
BEGIN;
UPDATE berth SET slot=99 WHERE boat='tern';
UPDATE berth SET slot=1 WHERE boat='skua';
UPDATE berth SET slot=2 WHERE boat='tern';
COMMIT;
-- @check
SELECT * FROM berth ORDER BY slot;
-- = 1|1|skua
-- = 1|2|tern
