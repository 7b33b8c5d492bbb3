-- Each of these rewrites values, and logs no rows.
-- @only one-cycle
CREATE TABLE price (id int PRIMARY KEY, amount decimal(6,3), code varchar(9), mode enum('a','b'), word varchar(9), at datetime(3));
INSERT INTO price VALUES (1,1.256,'007','b','abcdef','2030-01-01 00:00:00.25');
-- @change
INSERT INTO price VALUES (2,2.5,'08','a','é',NULL);
ALTER TABLE price MODIFY amount decimal(6,1), MODIFY code int, MODIFY at datetime;
INSERT INTO price VALUES (3,3.5,9,'a',NULL,NULL);
-- @refreshes all
-- @check
SET sql_mode=''; ALTER TABLE price MODIFY word varchar(3);
-- @refreshes all
-- @check
UPDATE price SET word='x' WHERE id=3; ALTER TABLE price MODIFY mode enum('a','B');
-- @refreshes all
-- @check
