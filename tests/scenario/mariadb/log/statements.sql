-- A logged statement may reach a table that it does not name. It is never skipped.
-- @only one-cycle
-- @server log_bin_trust_function_creators=ON
-- @register stock
-- @ignore all inbox
CREATE TABLE stock (id int PRIMARY KEY, n int);
CREATE TABLE inbox (n int);
CREATE VIEW shelf AS SELECT * FROM stock;
CREATE TRIGGER passed AFTER INSERT ON inbox FOR EACH ROW UPDATE stock SET n=n+NEW.n;
CREATE FUNCTION bump() RETURNS int DETERMINISTIC BEGIN UPDATE stock SET n=n+100; RETURN 1; END;
INSERT INTO stock VALUES (1,0);
-- @change
SET binlog_format='STATEMENT'; UPDATE shelf SET n=1;
-- @refreshes all
-- @check
-- @reports all stock statement
INSERT INTO inbox VALUES (10);
-- @refreshes all
-- @check
DO bump();
-- @refreshes all
-- @check
-- @on other-database
SET binlog_format='STATEMENT'; INSERT INTO `{database}`.`stock` VALUES (2,2);
-- @refreshes all
-- @check
SET binlog_format='MIXED'; BEGIN; DELETE FROM stock WHERE id=2; INSERT INTO stock VALUES (3,LENGTH(UUID())); COMMIT;
-- @refreshes all
-- @check
SET binlog_format='ROW'; UPDATE stock SET n=n+1;
-- @check
