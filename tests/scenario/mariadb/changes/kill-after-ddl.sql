-- DDL commits by itself, so a kill can part it from the control row that records it.
-- @only one-cycle
CREATE TABLE vat (id int PRIMARY KEY, a int, b varchar(3));
INSERT INTO vat VALUES (1,1,'x');
-- @change
INSERT INTO vat VALUES (2,2,'y'); ALTER TABLE vat ADD c int; INSERT INTO vat VALUES (3,3,'z',3);
-- @kill-capture capture-after-ddl
-- @kill-apply all apply-after-ddl
-- @check
ALTER TABLE vat RENAME COLUMN a TO d, MODIFY b varchar(300), ADD e int; INSERT INTO vat VALUES (4,4,REPEAT('w',300),4,4);
-- @kill-capture capture-after-ddl
-- @kill-apply all apply-after-ddl
-- @check
