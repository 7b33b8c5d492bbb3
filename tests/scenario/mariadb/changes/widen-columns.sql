-- Old events have the narrow types.
CREATE TABLE gauge (id smallint PRIMARY KEY, n tinyint unsigned, word varchar(3), body tinytext, mode set('a','b'));
INSERT INTO gauge VALUES (1,255,'abc','t','a');
-- @change
INSERT INTO gauge VALUES (-2,200,'de','u','b');
ALTER TABLE gauge MODIFY n int unsigned, MODIFY word varchar(300), MODIFY body mediumtext, MODIFY mode set('a','b','c');
INSERT INTO gauge VALUES (3,4000000000,REPEAT('w',300),REPEAT('b',70000),'a,c');
-- @check
