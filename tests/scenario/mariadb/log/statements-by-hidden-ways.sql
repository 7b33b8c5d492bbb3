-- A logged statement reaches a table by a view that is gone, a query that fills a table, and another database.
-- @needs mariadb
-- @only one-cycle
-- @server log_bin_trust_function_creators=ON
-- @register stock
-- @ignore all outcome
CREATE TABLE stock (id int PRIMARY KEY, n int);
CREATE FUNCTION bump() RETURNS int DETERMINISTIC BEGIN UPDATE stock SET n=n+100; RETURN 1; END;
INSERT INTO stock VALUES (1,0);
-- @change
SET binlog_format='STATEMENT'; CREATE VIEW brief AS SELECT * FROM stock; UPDATE brief SET n=1; DROP VIEW brief;
-- @refreshes all
-- @check
CREATE TABLE outcome AS SELECT bump() AS n;
-- @refreshes all
-- @check
-- @on other-database
CREATE TABLE inbox (n int); CREATE PROCEDURE pass_on() UPDATE `{database}`.stock SET n=n+10;
-- @on other-database
CREATE TRIGGER passed AFTER INSERT ON inbox FOR EACH ROW CALL pass_on();
-- @on other-database
SET binlog_format='STATEMENT'; INSERT INTO inbox VALUES (1);
-- @refreshes all
-- @check
