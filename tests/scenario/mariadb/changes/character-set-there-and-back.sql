-- Text passes through bytes into another character set, and the column ends as it began.
-- @only one-cycle
CREATE TABLE word (id int PRIMARY KEY, w varchar(9) CHARACTER SET utf8mb4);
INSERT INTO word VALUES (1,'é');
-- @change
ALTER TABLE word MODIFY w varchar(9) CHARACTER SET binary;
ALTER TABLE word MODIFY w varchar(9) CHARACTER SET latin1;
ALTER TABLE word MODIFY w varchar(9) CHARACTER SET utf8mb4;
-- @refreshes all
-- @check
