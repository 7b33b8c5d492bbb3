-- None of these changes a row, a column or what is unique.
-- @only one-cycle
CREATE TABLE crate (id integer PRIMARY KEY, n int);
INSERT INTO crate VALUES (1,1);
-- @change
CREATE INDEX by_n ON crate (n); INSERT INTO crate VALUES (2,2); REINDEX; ANALYZE; VACUUM;
CREATE TABLE aside (id int); DROP TABLE aside; CREATE VIEW peek AS SELECT * FROM crate; INSERT INTO crate VALUES (3,3);
-- @check
