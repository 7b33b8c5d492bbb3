-- TRUNCATE is logged as its text, however that is spelt. Another database's table is another table.
CREATE TABLE bin (id int PRIMARY KEY);
CREATE TABLE "odd `bin" (id int);
CREATE TABLE kept (id int PRIMARY KEY);
INSERT INTO bin VALUES (1); INSERT INTO "odd `bin" VALUES (1); INSERT INTO kept VALUES (1);
-- @change
INSERT INTO bin VALUES (2); TRUNCATE bin; INSERT INTO bin VALUES (1);
/* kept */ truncate /* kept */ table `{database}` . `odd ``bin`;
-- @on other-database
CREATE TABLE kept (id int); TRUNCATE kept; DROP TABLE kept;
CREATE TEMPORARY TABLE kept (id int); TRUNCATE kept; DROP TEMPORARY TABLE kept;
-- @check
INSERT INTO "odd `bin" VALUES (2); TRUNCATE "odd `bin";
-- @on other-database
TRUNCATE TABLE {database}.bin;
-- @check
