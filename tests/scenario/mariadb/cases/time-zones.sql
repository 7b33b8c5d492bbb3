-- The server, the writer and the programs are in three zones. A refresh and the log agree.
-- @only one-cycle
-- @server default-time-zone=+05:45
-- @zone <+13>-13
SET time_zone='-03:30';
CREATE TABLE ferry (id int PRIMARY KEY, instant timestamp(3) NULL, wall datetime(3));
INSERT INTO ferry VALUES (1,'2030-06-01 22:00:00.125','2030-06-01 22:00:00.125');
-- @change
INSERT INTO ferry VALUES (2,'2030-06-01 22:00:00.125','2030-06-01 22:00:00.125');
-- @check
-- @on sqlite
SELECT * FROM ferry ORDER BY id;
-- = 1|2030-06-02 01:30:00.125|2030-06-01 22:00:00.125
-- = 2|2030-06-02 01:30:00.125|2030-06-01 22:00:00.125
