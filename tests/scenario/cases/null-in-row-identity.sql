-- NULL in a whole-row identity still matches. The last update changes nothing.
CREATE TABLE sighting (bird text, ring int, note text);
ALTER TABLE sighting REPLICA IDENTITY FULL;
INSERT INTO sighting VALUES ('wren',NULL,'a'),('rook',NULL,NULL),('owl',4,'c');
-- @change
UPDATE sighting SET note='b' WHERE bird='wren';
DELETE FROM sighting WHERE bird='rook';
UPDATE sighting SET ring=ring WHERE bird='owl';
-- @check
SELECT * FROM sighting ORDER BY bird;
-- = owl|4|c
-- = wren|NULL|b
