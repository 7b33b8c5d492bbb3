-- Outside strict mode a wrong label is stored as ordinal 0, which reads as ''. A strict MariaDB
-- target may be unable to store it, but must not store another.
-- @only one-cycle refresh
CREATE TABLE mood (id int PRIMARY KEY, e enum('glad','sad'));
-- @change
SET sql_mode=''; INSERT INTO mood VALUES (1,'other'),(2,'sad');
-- @stops mariadb mood
-- @check
