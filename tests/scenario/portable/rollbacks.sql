-- What was undone never arrives.
-- @only one-cycle
CREATE TABLE draft (id int PRIMARY KEY, n int);
INSERT INTO draft VALUES (1,0);
-- @change
BEGIN; DELETE FROM draft; INSERT INTO draft VALUES (2,0); ROLLBACK;
BEGIN; INSERT INTO draft VALUES (3,0); SAVEPOINT a; UPDATE draft SET n=1; SAVEPOINT b; DELETE FROM draft;
ROLLBACK TO b; INSERT INTO draft VALUES (4,0); ROLLBACK TO a; RELEASE SAVEPOINT a; INSERT INTO draft VALUES (5,0); COMMIT;
-- @check
SELECT count(*) FROM {cd:draft} WHERE id NOT IN (3,5);
-- = 0
