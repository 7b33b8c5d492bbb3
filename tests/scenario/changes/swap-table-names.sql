-- Each copy follows its table, not its name.
CREATE TABLE live (id int PRIMARY KEY, tag text);
CREATE TABLE staged (id int PRIMARY KEY, tag text);
INSERT INTO live VALUES (1,'old'); INSERT INTO staged VALUES (1,'new');
-- @change
-- @may-refresh all
INSERT INTO staged VALUES (2,'newer');
BEGIN; ALTER TABLE live RENAME TO spare; ALTER TABLE staged RENAME TO live;
ALTER TABLE spare RENAME TO staged; COMMIT;
INSERT INTO live VALUES (3,'newest');
-- @check
