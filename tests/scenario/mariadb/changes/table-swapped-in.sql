-- Online schema-change tools fill a new table and give it the old name, which keeps the registration.
-- @also least-rights
CREATE TABLE live (id int PRIMARY KEY, tag text);
INSERT INTO live VALUES (1,'old'),(2,'old');
-- @change
-- @ignore all staged retired
CREATE TABLE staged (id int PRIMARY KEY, extra int, tag text); INSERT INTO staged VALUES (1,5,'new');
INSERT INTO live VALUES (3,'old');
RENAME TABLE live TO retired, staged TO live;
INSERT INTO live VALUES (4,6,'new'); INSERT INTO retired VALUES (5,'old');
-- @refreshes all
-- @check
DROP TABLE retired; UPDATE live SET extra=7;
-- @check
