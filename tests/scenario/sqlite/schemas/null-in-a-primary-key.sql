-- SQLite lets a primary key hold NULL, and more than once. The write succeeds, and no row is lost.
-- @only one-cycle refresh
CREATE TABLE tag (name text PRIMARY KEY, n int);
INSERT INTO tag VALUES ('a',1);
-- @change
INSERT INTO tag VALUES (NULL,2),(NULL,3); DELETE FROM tag WHERE n=2;
-- @stops all tag name
-- @check
