-- For a while the log has no names, signs or labels. Nothing is guessed.
-- @only one-cycle
-- @server
CREATE TABLE dial (id int unsigned PRIMARY KEY, mode enum('on','off'), word varchar(9) CHARACTER SET koi8r);
-- @change
SET GLOBAL binlog_row_metadata=MINIMAL; INSERT INTO dial VALUES (4000000000,'off','да');
ALTER TABLE dial MODIFY mode enum('auto','on','off') AFTER word; INSERT INTO dial VALUES (1,'нет','on');
SET GLOBAL binlog_row_metadata=FULL; INSERT INTO dial VALUES (2,'да','auto');
-- @may-refresh all
-- @check
