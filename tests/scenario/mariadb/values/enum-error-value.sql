-- Outside strict mode a wrong label is stored as ordinal 0, which reads as ''.
-- @only one-cycle refresh
CREATE TABLE mood (id int PRIMARY KEY, e enum('glad','sad'));
-- @change
SET sql_mode=''; INSERT INTO mood VALUES (1,'other'),(2,'sad');
-- @check
