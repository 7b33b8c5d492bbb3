-- Computed values arrive as values. Hidden columns in the log do not shift the others.
-- @only one-cycle refresh
CREATE TABLE box (id int PRIMARY KEY, side int, area int AS (side*side) VIRTUAL, tag varchar(20) AS (CONCAT('n',side)) STORED,
 secret int INVISIBLE, note text);
-- @from mariadb ALTER TABLE box ADD UNIQUE (note);
-- @from mysql ALTER TABLE box ADD INDEX ((side+1));
INSERT INTO box (id,side,secret,note) VALUES (1,2,7,'a');
-- @change
INSERT INTO box (id,side,secret,note) VALUES (2,3,8,'b'),(3,NULL,NULL,NULL);
UPDATE box SET side=5 WHERE id=1; DELETE FROM box WHERE id=2;
-- @check
-- @on all
SELECT area, tag, secret FROM box WHERE id=1;
-- = 25|n5|7
