-- Prepared transactions commit in their own order, in a later file, while others go on. The table
-- has no key, so a transaction that was read twice would show.
-- @only one-cycle
-- @server
CREATE TABLE visit (n int);
-- @change
XA START 'first','branch',7; INSERT INTO visit VALUES (1); XA END 'first','branch',7; XA PREPARE 'first','branch',7;
-- @on other-session
XA START x'00ff'; INSERT INTO visit VALUES (2); XA END x'00ff'; XA PREPARE x'00ff'; XA COMMIT x'00ff';
-- @on other-session
INSERT INTO visit VALUES (3); FLUSH BINARY LOGS; INSERT INTO visit VALUES (4);
-- @capture run --once
-- @apply all run --once
-- @on all
SELECT n FROM visit ORDER BY n;
-- = 2
-- = 3
-- = 4
-- @on other-session
XA START 'quick'; INSERT INTO visit VALUES (5); XA END 'quick'; XA COMMIT 'quick' ONE PHASE;
-- @kill-capture capture-before-commit capture-after-commit
XA COMMIT 'first','branch',7;
XA START 'first','branch',7; INSERT INTO visit VALUES (6); XA END 'first','branch',7; XA PREPARE 'first','branch',7;
-- @capture run --once
XA ROLLBACK 'first','branch',7;
-- @check
