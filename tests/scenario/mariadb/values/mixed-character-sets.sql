-- The log gives a default character set and its exceptions, counted over some of the columns only.
-- @only one-cycle
CREATE TABLE mixed (id int PRIMARY KEY, a varchar(9), spot point, b varchar(9), raw blob, e enum('é') CHARACTER SET latin2,
 odd varchar(9) CHARACTER SET koi8r, doc json, c varchar(9), d text, f char(3), wide tinytext CHARACTER SET utf16,
 s set('é','ü')) CHARACTER SET latin1;
CREATE TABLE keyed (word varchar(9) CHARACTER SET cp1251 PRIMARY KEY, n int);
-- @change
INSERT INTO mixed VALUES (1,'é',POINT(1,2),'ü',x'e9','é','я','"é"','ß','€','ñ','😀','é,ü');
INSERT INTO keyed VALUES ('да',1),('нет',2);
-- @check
UPDATE keyed SET word='ДА' WHERE n=1; UPDATE keyed SET word='нет ' WHERE n=2;
-- @check
