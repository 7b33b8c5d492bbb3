-- A write that begins like maintenance, and one whose trigger has gone with its table.
-- @needs mariadb
-- @only one-cycle
-- @server lower_case_table_names=1
-- @register stock ärzte
-- @ignore all inbox
CREATE TABLE stock (id int PRIMARY KEY, n int);
CREATE TABLE Ärzte (id int PRIMARY KEY);
CREATE TABLE inbox (n int);
CREATE TRIGGER passed AFTER INSERT ON inbox FOR EACH ROW UPDATE stock SET n=n+NEW.n;
INSERT INTO stock VALUES (1,0),(2,0);
INSERT INTO Ärzte VALUES (1);
-- @change
TRUNCATE ÄRZTE; INSERT INTO Ärzte VALUES (2); ANALYZE TABLE stock;
-- @check
SET binlog_format='STATEMENT'; UPDATE ÄRZTE SET id=3;
-- @refreshes all
-- @check
ANALYZE DELETE FROM stock WHERE id=2;
-- @refreshes all
-- @check
INSERT INTO inbox VALUES (10); DROP TABLE inbox;
-- @refreshes all
-- @check
