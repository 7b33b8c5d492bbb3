-- The index's expression fails on rows that its condition leaves out.
CREATE TABLE note (id integer PRIMARY KEY, body text);
CREATE UNIQUE INDEX by_tag ON note (json_extract(body,'$.tag')) WHERE json_valid(body);
INSERT INTO note VALUES (1,'{"tag":1}'),(2,'plain');
-- @change
INSERT INTO note VALUES (3,'plain too');
REPLACE INTO note VALUES (4,'{"tag": 1}');
-- @check
