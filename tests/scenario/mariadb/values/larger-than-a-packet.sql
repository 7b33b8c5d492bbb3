-- An event of more than 16 MB comes in several packets.
-- @slow
-- @only one-cycle
CREATE TABLE film (id int PRIMARY KEY, reel longblob);
-- @change
INSERT INTO film VALUES (1,REPEAT(x'00ff10',5700000)),(2,x'01');
-- @check
