-- Statements that write several tables, or write and delete at once, are only rows in the log.
CREATE TABLE item (id int PRIMARY KEY, code int UNIQUE, n int);
CREATE TABLE tally (id int PRIMARY KEY, n int);
CREATE TRIGGER counted AFTER INSERT ON item FOR EACH ROW UPDATE tally SET n=n+1;
CREATE VIEW few AS SELECT * FROM item WHERE n<5;
INSERT INTO tally VALUES (1,0); INSERT INTO item VALUES (1,10,0),(2,20,0),(3,30,0);
-- @register item tally
-- @change
REPLACE INTO item VALUES (1,20,1);
INSERT INTO item VALUES (9,30,0),(4,40,0) ON DUPLICATE KEY UPDATE n=7; INSERT IGNORE INTO item VALUES (1,1,1),(5,50,0);
UPDATE item, tally SET item.n=item.n+1, tally.n=100 WHERE item.id=tally.id; UPDATE few SET n=n+1;
-- @fails Duplicate
INSERT INTO item VALUES (6,60,0),(7,60,0);
DELETE item, tally FROM item JOIN tally USING (id);
-- @check
