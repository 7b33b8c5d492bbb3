-- An update of the key leaves no old row behind, and a key may be used again at once.
-- @also least-rights
-- @when split @register --all --update-as-delete-insert --before-images --skip-unchanged-rows
-- @when split @only one-cycle
CREATE TABLE berth (dock int, slot int, boat varchar(9), PRIMARY KEY (dock,slot));
INSERT INTO berth VALUES (1,1,'tern'),(1,2,'skua'),(2,1,'auk');
-- @change
BEGIN;
UPDATE berth SET slot=99 WHERE boat='tern';
UPDATE berth SET slot=1 WHERE boat='skua';
UPDATE berth SET slot=2 WHERE boat='tern';
COMMIT;
DELETE FROM berth WHERE dock=2; INSERT INTO berth VALUES (2,1,'gull'); UPDATE berth SET boat=boat;
-- @check
-- @on all
SELECT * FROM berth ORDER BY dock, slot;
-- = 1|1|skua
-- = 1|2|tern
-- = 2|1|gull
