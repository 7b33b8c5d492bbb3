-- Once a transaction has written a MyISAM table, the log keeps the rows that a savepoint undid.
-- MySQL allows that only without GTIDs.
-- @from mysql @server gtid-mode=OFF enforce-gtid-consistency=OFF
-- @register ticket
-- @ignore all scribble
CREATE TABLE ticket (id int PRIMARY KEY);
CREATE TABLE scribble (id int) ENGINE=MyISAM;
-- @change
BEGIN; INSERT INTO ticket VALUES (1); SAVEPOINT a; INSERT INTO ticket VALUES (2); INSERT INTO scribble VALUES (1);
SAVEPOINT "b `c"; INSERT INTO ticket VALUES (3); ROLLBACK TO "b `c"; INSERT INTO ticket VALUES (4);
ROLLBACK TO A; INSERT INTO ticket VALUES (5); SAVEPOINT a; INSERT INTO ticket VALUES (6); ROLLBACK TO a; COMMIT;
BEGIN; INSERT INTO ticket VALUES (7); INSERT INTO scribble VALUES (2); ROLLBACK;
BEGIN; SAVEPOINT first; INSERT INTO ticket VALUES (8); INSERT INTO scribble VALUES (3); ROLLBACK TO first; COMMIT;
BEGIN; INSERT INTO ticket VALUES (9); CREATE TEMPORARY TABLE aside (id int); ROLLBACK;
-- @check
-- @on all
SELECT * FROM ticket ORDER BY id;
-- = 1
-- = 5
-- To the server these are one name. Only MariaDB keeps the undone row in the log.
BEGIN; INSERT INTO ticket VALUES (10); SAVEPOINT é; INSERT INTO scribble VALUES (4); INSERT INTO ticket VALUES (11); ROLLBACK TO É; COMMIT;
-- @from mariadb @refreshes all
-- @check
