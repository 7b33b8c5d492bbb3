-- REPLACE deletes the rows in its way without firing their triggers, unless triggers are recursive.
-- @when recursive PRAGMA recursive_triggers=ON;
-- @when recursive @only one-cycle
CREATE TABLE member (id integer PRIMARY KEY, mail text UNIQUE, desk int, floor int, UNIQUE (desk,floor));
INSERT INTO member VALUES (1,'a',1,1),(2,'b',2,1),(3,'c',3,1),(4,'d',4,1),(5,'e',5,1),(6,NULL,NULL,1),(7,'g',7,1);
-- @change
INSERT OR REPLACE INTO member VALUES (1,'a2',1,1);
REPLACE INTO member (mail,desk,floor) VALUES ('b',20,1);
REPLACE INTO member VALUES (3,'d',5,1);
REPLACE INTO member VALUES (9,NULL,NULL,1),(10,'x',10,1),(11,'x',11,1);
UPDATE OR REPLACE member SET mail='g' WHERE id=1;
UPDATE OR REPLACE member SET id=3 WHERE id=11;
-- @check
-- @on all
SELECT id, mail FROM member ORDER BY id;
-- = 1|g
-- = 3|x
-- = 6|NULL
-- = 8|b
-- = 9|NULL
