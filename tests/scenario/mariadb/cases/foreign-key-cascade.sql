-- Cascades are not in the binlog, yet leave no orphans, even if the parent is not replicated.
-- @unless lone @unless unregistered @also least-rights
-- @when lone @only one-cycle
-- @when lone @subscribe all halt bench
-- @when lone @ignore all route
-- @when unregistered @register halt bench
-- @when unregistered @ignore all route
CREATE TABLE route (id int PRIMARY KEY);
CREATE TABLE halt (id int PRIMARY KEY, route int,
 FOREIGN KEY (route) REFERENCES route(id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE bench (id int PRIMARY KEY, halt int, FOREIGN KEY (halt) REFERENCES halt(id) ON DELETE SET NULL);
INSERT INTO route VALUES (1),(2),(3); INSERT INTO halt VALUES (10,1),(20,2),(30,3); INSERT INTO bench VALUES (100,10);
-- @change
-- @may-refresh all
DELETE FROM route WHERE id=1;
UPDATE route SET id=7 WHERE id=2;
SET foreign_key_checks=0; DELETE FROM route WHERE id=3; SET foreign_key_checks=1;
-- @check
-- @on all
SELECT id, route FROM halt UNION ALL SELECT id, halt FROM bench ORDER BY 1;
-- = 20|7
-- = 30|3
-- = 100|NULL
