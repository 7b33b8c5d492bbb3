-- Each of these changes rows, even in a strict session.
-- @only one-cycle
-- @needs mariadb
CREATE TABLE bill (id int PRIMARY KEY, state enum('new','paid'), memo text)
 PARTITION BY LIST (id) (PARTITION few VALUES IN (1,2,3));
INSERT INTO bill VALUES (1,'new','cd      '),(2,'paid',''),(3,'new','');
-- @change
ALTER TABLE bill MODIFY state enum('New','Paid');
-- @refreshes all
-- @check
ALTER TABLE bill MODIFY memo varchar(3);
-- @refreshes all
-- @check
ALTER TABLE bill ADD copies int, ALTER copies SET DEFAULT 5;
-- @refreshes all
-- @check
ALTER TABLE bill REORGANIZE PARTITION few INTO (PARTITION few VALUES IN (1,2));
-- @refreshes clickhouse
-- @check
