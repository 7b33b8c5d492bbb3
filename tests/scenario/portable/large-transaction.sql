-- One transaction of many events and batches, after which nothing is left of the first rows.
-- @slow
-- @only one-cycle
CREATE TABLE grain (id int PRIMARY KEY, n int);
CREATE TABLE digit (d int);
INSERT INTO digit VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9); INSERT INTO grain VALUES (-1,0);
-- @change
BEGIN; DELETE FROM grain;
INSERT INTO grain SELECT a.d*1000+b.d*100+c.d*10+e.d, 0 FROM digit a, digit b, digit c, digit e;
UPDATE grain SET n=id; UPDATE grain SET id=id+10000 WHERE id%2=0; DELETE FROM grain WHERE id%3=0; COMMIT;
-- @check
