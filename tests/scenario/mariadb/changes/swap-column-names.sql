-- Two columns of one type trade names in one statement, and later places.
CREATE TABLE pair (id int PRIMARY KEY, a int, b int);
INSERT INTO pair VALUES (1,10,20);
-- @change
-- @may-refresh all
INSERT INTO pair VALUES (2,11,21);
ALTER TABLE pair CHANGE a b int, CHANGE b a int;
INSERT INTO pair (id,a,b) VALUES (3,22,12);
ALTER TABLE pair MODIFY a int FIRST;
UPDATE pair SET a=a+100 WHERE id=1;
-- @check
