-- Shapes travel as the server's bytes: the SRID, then WKB.
-- @only one-cycle refresh
CREATE TABLE shape (id int PRIMARY KEY, g geometry, p point, l linestring, a polygon, mp multipoint,
 ml multilinestring, ma multipolygon, c geometrycollection, name varchar(9) CHARACTER SET greek);
-- @change
INSERT INTO shape VALUES (1,ST_GeomFromText('POINT(10 20)',4326),POINT(0,0),ST_GeomFromText('LINESTRING(0 0,0.1 1e100)'),
 ST_GeomFromText('POLYGON((0 0,9 0,9 9,0 0),(5 1,6 1,6 2,5 1))'),ST_GeomFromText('MULTIPOINT(1 1,2 2)'),
 ST_GeomFromText('MULTILINESTRING((0 0,1 1),(2 2,3 3))'),ST_GeomFromText('MULTIPOLYGON(((0 0,1 0,1 1,0 0)))'),
 ST_GeomFromText('GEOMETRYCOLLECTION(POINT(1 1),LINESTRING(0 0,1 1))'),'αβγ');
INSERT INTO shape (id,g) VALUES (2,NULL),(3,ST_GeomFromText('GEOMETRYCOLLECTION EMPTY'));
-- @check
UPDATE shape SET p=POINT(-1.5,id);
-- @check
