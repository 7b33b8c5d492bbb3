-- Prepared rows are in the log before their fate is. They wait for it, across restarts of Capture.
-- @only one-cycle
-- @server
CREATE TABLE booking (id int PRIMARY KEY);
-- @change
XA START 'n'; INSERT INTO booking VALUES (1); XA END 'n'; XA PREPARE 'n'; XA ROLLBACK 'n';
XA START 'y'; INSERT INTO booking VALUES (2); XA END 'y'; XA PREPARE 'y';
-- @capture run --once
-- @apply all run --once
-- @on all
SELECT count(*) FROM booking;
-- = 0
-- @capture run --once
XA COMMIT 'y';
-- @check
-- @on all
SELECT * FROM booking;
-- = 2
