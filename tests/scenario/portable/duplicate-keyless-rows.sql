-- A change to one of several equal rows reaches one of them, NULLs and all.
CREATE TABLE drop_of_rain (size int, place varchar(9));
INSERT INTO drop_of_rain VALUES (1,'roof'),(1,'roof'),(1,'roof'),(NULL,NULL),(NULL,NULL);
-- @change
-- @from mariadb,mysql DELETE FROM drop_of_rain WHERE size=1 LIMIT 1; UPDATE drop_of_rain SET size=2 WHERE size IS NULL LIMIT 1;
-- @from sqlite DELETE FROM drop_of_rain WHERE rowid=1; UPDATE drop_of_rain SET size=2 WHERE rowid=4;
INSERT INTO drop_of_rain SELECT * FROM drop_of_rain;
UPDATE drop_of_rain SET place='lawn' WHERE size=1;
-- @check
SELECT count(*) FROM drop_of_rain;
-- = 8
