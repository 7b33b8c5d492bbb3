-- Files end between transactions, and some hold none.
-- @only one-cycle least-rights
CREATE TABLE tick (n int);
-- @change
INSERT INTO tick VALUES (1); FLUSH BINARY LOGS; FLUSH BINARY LOGS; INSERT INTO tick VALUES (2); FLUSH BINARY LOGS;
-- @check
-- @daemon
INSERT INTO tick VALUES (3); FLUSH BINARY LOGS; INSERT INTO tick VALUES (4);
-- @await
SELECT count(*) FROM {cd:tick} WHERE n=4;
-- = 1
-- @check
