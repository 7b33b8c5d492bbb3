-- None of these changes a row or a column.
-- @only one-cycle
CREATE TABLE crate (id int PRIMARY KEY, n int);
INSERT INTO crate VALUES (1,1);
-- @change
CREATE INDEX by_n ON crate (n); INSERT INTO crate VALUES (2,2); DROP INDEX by_n ON crate;
OPTIMIZE TABLE crate; ANALYZE TABLE crate; FLUSH TABLES crate; INSERT INTO crate VALUES (3,3);
ALTER TABLE crate ENGINE=InnoDB, COMMENT='drop column n, rename to box'; ALTER TABLE crate ALTER n SET DEFAULT 5;
CREATE TABLE twin LIKE crate; DROP TABLE twin; CREATE VIEW peek AS SELECT * FROM crate; DROP VIEW peek;
INSERT INTO crate (id) VALUES (4);
-- @check
