-- Triggers fire before a conflict is settled, and cannot know that the old row will stay.
CREATE TABLE word (id integer PRIMARY KEY, spelling text UNIQUE, uses int CHECK (uses < 100));
INSERT INTO word VALUES (1,'a',1),(2,'b',1),(3,'c',1);
-- @change
INSERT OR IGNORE INTO word VALUES (1,'z',9),(8,'b',9),(4,'d',1);
UPDATE OR IGNORE word SET spelling='a' WHERE id=2;
INSERT INTO word VALUES (9,'c',1),(5,'e',1) ON CONFLICT (spelling) DO UPDATE SET uses=uses+1;
INSERT INTO word VALUES (1,'y',1) ON CONFLICT DO NOTHING; INSERT INTO word VALUES (6,'f',1);
INSERT INTO word VALUES (2,'x',1) ON CONFLICT (id) DO UPDATE SET id=20, spelling=excluded.spelling;
-- @fails UNIQUE
INSERT OR FAIL INTO word VALUES (7,'g',1),(10,'a',1);
-- @fails CHECK
REPLACE INTO word VALUES (11,'a',100);
INSERT OR IGNORE INTO word VALUES (12,'d',1); DELETE FROM word WHERE id=4; INSERT INTO word VALUES (12,'d',2);
-- @check
SELECT group_concat(id) FROM (SELECT id FROM word ORDER BY id);
-- = 1,3,5,6,7,12,20
