-- Rows are told apart by the whole of a column of which the key has only the beginning.
-- @every-target
CREATE TABLE page (url text NOT NULL, body blob NOT NULL, hits int, PRIMARY KEY (url(8), body(2)));
INSERT INTO page VALUES ('a', 'x', 1), (concat('b', repeat('ü', 900)), X'00FF00', 2);
-- @change
UPDATE page SET url = concat(url, '!'), hits = 3 WHERE hits = 2;
REPLACE INTO page VALUES (concat('b', repeat('ü', 20)), X'00FF01', 4);
DELETE FROM page WHERE url = 'a';
-- @check
