-- The new column has the old one's name and none of its values.
-- @also least-rights
CREATE TABLE pot (id int PRIMARY KEY, glaze text);
INSERT INTO pot VALUES (1,'blue');
-- @change
-- @may-refresh all
INSERT INTO pot VALUES (2,'green');
ALTER TABLE pot DROP glaze;
ALTER TABLE pot ADD glaze int;
INSERT INTO pot VALUES (3,1200);
-- @check
