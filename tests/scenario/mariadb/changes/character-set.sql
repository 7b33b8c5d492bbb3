-- Rows in the old character set and the new wait in one backlog.
-- @only one-cycle
CREATE TABLE sign (id int PRIMARY KEY, word varchar(9)) CHARACTER SET latin1;
-- @change
INSERT INTO sign VALUES (1,'é€');
ALTER TABLE sign CONVERT TO CHARACTER SET utf8mb4;
INSERT INTO sign VALUES (2,'é😀');
-- @may-refresh all
-- @check
