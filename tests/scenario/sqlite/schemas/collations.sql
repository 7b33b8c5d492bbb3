-- A copy keeps the built-in collations, and Apply still tells apart what they call equal.
CREATE TABLE login (mail text COLLATE NOCASE PRIMARY KEY, code text COLLATE RTRIM UNIQUE, n int);
CREATE TABLE visit (who text COLLATE NOCASE);
CREATE TABLE spelling (word text COLLATE NOCASE NOT NULL, PRIMARY KEY (word COLLATE BINARY));
INSERT INTO login VALUES ('Ann','a ',1),('bob','b',2); INSERT INTO visit VALUES ('ann'),('Ann'); INSERT INTO spelling VALUES ('a'),('A');
-- @change
UPDATE login SET mail='ANN' WHERE n=1;
UPDATE login SET mail='Bob' WHERE n=2;
UPDATE login SET mail='bob', n=3 WHERE n=2;
DELETE FROM visit WHERE who='Ann' COLLATE BINARY;
INSERT INTO spelling VALUES ('b'),('B');
-- @check
-- @on sqlite
SELECT mail, who FROM login, visit WHERE mail='ann' AND code='a' AND who='ANN';
-- = ANN|ann
