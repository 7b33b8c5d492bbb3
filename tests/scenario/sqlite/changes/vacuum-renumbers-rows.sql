-- A row that was in the way of an ignored insert has another rowid after VACUUM, and is not gone.
-- @only one-cycle
CREATE TABLE line (words text);
INSERT INTO line VALUES ('a'),('b'),('c');
-- @change
DELETE FROM line WHERE words='a'; INSERT OR IGNORE INTO line (rowid,words) VALUES (3,'x');
-- Within the same millisecond this would cost a refresh.
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i<50000) SELECT max(i) FROM n;
-- = 50000
VACUUM; INSERT INTO line VALUES ('d');
-- @check
