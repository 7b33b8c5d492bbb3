-- Rows are found again by a key of each kind, and by one that indexes only a prefix.
-- @only one-cycle
CREATE TABLE place (d decimal(6,2), w datetime(3), i timestamp(6), t time(1), y year, c char(4), b varbinary(4), n int,
 PRIMARY KEY (d,w,i,t,y,c,b));
CREATE TABLE prefixed (body text, n int, PRIMARY KEY (body(4)));
CREATE TABLE counted (id int AUTO_INCREMENT PRIMARY KEY, n int);
INSERT INTO place VALUES (-0.5,'2030-01-01 00:00:00.5','2030-01-01 00:00:00','-01:00:00.5',2030,'a',x'00',1),
 (10,'1000-01-01','2001-01-01 00:00:00.000001','100:00:00',1901,'',x'',2);
INSERT INTO prefixed VALUES ('alpha',1),('beta',2);
-- @change
UPDATE place SET n=n+10; UPDATE place SET t='00:00:00' WHERE n=11; DELETE FROM place WHERE n=12;
UPDATE prefixed SET body='alphabet' WHERE n=1; DELETE FROM prefixed WHERE n=2;
SET sql_mode='NO_AUTO_VALUE_ON_ZERO'; INSERT INTO counted VALUES (0,1),(NULL,2);
-- @check
