-- Lengths at which the log's prefix grows, trailing blanks, and what a loader would take for syntax.
-- @slow
-- @only one-cycle refresh
-- @database CHARACTER SET utf8mb4
CREATE TABLE words (id int PRIMARY KEY, c char(5), c63 char(63), c64 char(64), c255 char(255), none char(0),
 v63 varchar(63), v64 varchar(64), v varchar(5000), l255 varchar(255) CHARACTER SET latin1,
 l256 varchar(256) CHARACTER SET latin1, tt tinytext, t text, mt mediumtext, lt longtext);
-- @change
INSERT INTO words VALUES (1,'😀😀😀😀😀',REPEAT('😀',63),REPEAT('😀',64),REPEAT('😀',255),'',REPEAT('😀',63),REPEAT('😀',64),
 REPEAT('😀',5000),REPEAT('é',255),REPEAT('€',256),REPEAT('t',255),REPEAT('t',65535),REPEAT('é',40000),REPEAT('😀',300000));
INSERT INTO words VALUES (2,'','','','','','','','','','','','','','');
INSERT INTO words VALUES (3,' a ','  ','NULL','\N',NULL,'a  ',' ',CONCAT('a',CHAR(9),'b',CHAR(10),CHAR(13),CHAR(26),'\'),
 '\.','it''s "so"','?','\x00','%s {d}','end ');
INSERT INTO words (id) VALUES (4);
-- @check
UPDATE words SET c='new';
-- @check
