-- Such a table has only its key, which may ignore case and lie in any order.
-- @also refresh
CREATE TABLE shelf (n int, aisle text COLLATE NOCASE, bay int, tag blob UNIQUE, PRIMARY KEY (bay DESC, aisle)) WITHOUT ROWID;
INSERT INTO shelf VALUES (1,'a',1,x'01'),(2,'a',2,x'02'),(3,'b',1,x'03');
-- @change
UPDATE shelf SET aisle='A' WHERE n=1;
REPLACE INTO shelf VALUES (4,'B',1,x'04');
REPLACE INTO shelf VALUES (5,'c',1,x'02');
INSERT INTO shelf VALUES (6,'C',1,NULL) ON CONFLICT DO UPDATE SET n=n+10; UPDATE shelf SET bay=bay+5;
-- @check
