-- The application's triggers, older or newer than ours, change the row that fired them.
CREATE TABLE post (id integer PRIMARY KEY, body text, edits int DEFAULT 0);
CREATE TABLE trace (what text);
CREATE TRIGGER older AFTER UPDATE OF body ON post BEGIN UPDATE post SET edits=edits+1 WHERE id=NEW.id; END;
CREATE TRIGGER vetoed BEFORE INSERT ON post WHEN NEW.body='veto' BEGIN SELECT RAISE(IGNORE); END;
INSERT INTO post (body) VALUES ('a');
-- @change
UPDATE post SET body='b'; REPLACE INTO post (id,body) VALUES (1,'veto');
-- @check
-- @may-refresh all
CREATE TRIGGER newer AFTER INSERT ON post BEGIN UPDATE post SET body=upper(body) WHERE id=NEW.id; INSERT INTO trace VALUES (NEW.body); END;
INSERT INTO post (body) VALUES ('c');
-- @check
-- Made anew to the letter, it is the younger one now.
DROP TRIGGER older;
CREATE TRIGGER older AFTER UPDATE OF body ON post BEGIN UPDATE post SET edits=edits+1 WHERE id=NEW.id; END;
UPDATE post SET body='d';
-- @refreshes all
-- @check
UPDATE post SET body='e';
-- @check
