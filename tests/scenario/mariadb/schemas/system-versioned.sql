-- A system-versioned table's current rows are replicated, and none of its history.
-- @needs mariadb
CREATE TABLE wage (id int PRIMARY KEY, pay int, note int WITHOUT SYSTEM VERSIONING) WITH SYSTEM VERSIONING;
CREATE TABLE rent (id int PRIMARY KEY, pay int, since timestamp(6) GENERATED ALWAYS AS ROW START, until timestamp(6) GENERATED ALWAYS AS ROW END, PERIOD FOR SYSTEM_TIME (since, until)) WITH SYSTEM VERSIONING;
INSERT INTO wage VALUES (1, 10, 0), (2, 20, 0), (3, 30, 0); UPDATE wage SET pay = 11 WHERE id = 1;
INSERT INTO rent (id, pay) VALUES (1, 10), (2, 20);
-- @change
UPDATE wage SET pay = pay + 1; UPDATE wage SET note = 1; UPDATE wage SET id = 4 WHERE id = 3; DELETE FROM wage WHERE id = 2;
REPLACE INTO wage VALUES (1, 5, 5), (2, 6, 6);
UPDATE rent SET pay = 0 WHERE id = 1; DELETE FROM rent WHERE id = 2;
DELETE HISTORY FROM wage;
-- @check
SET system_versioning_alter_history = KEEP;
ALTER TABLE wage ADD bonus int;
UPDATE wage SET bonus = 1 WHERE id = 4;
-- @check
