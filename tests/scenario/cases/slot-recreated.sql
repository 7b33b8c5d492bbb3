-- A lost log position stops Capture with the remedy, and a cold start leads to a refresh: never
-- rows 1 and 3 with a healthy status.
-- @only one-cycle
-- @when invalidated @server max_slot_wal_keep_size=0
CREATE TABLE parcel (id int PRIMARY KEY);
INSERT INTO parcel VALUES (1);
-- @change
-- @await
SELECT active FROM pg_replication_slots WHERE slot_name = '{slot}';
-- = f
-- @unless invalidated SELECT pg_drop_replication_slot('{slot}');
INSERT INTO parcel VALUES (2);
-- @unless invalidated SELECT pg_create_logical_replication_slot('{slot}', 'pgoutput');
-- @when invalidated @await
-- @when invalidated SELECT pg_switch_wal(); CHECKPOINT; SELECT wal_status FROM pg_replication_slots;
-- @when invalidated = lost
INSERT INTO parcel VALUES (3);
-- @capture run --once => 1 --cold
-- @capture run --once => 1 --cold
-- @capture run --once --cold
-- @refreshes all
-- @check
SELECT count(*), sum(id) FROM parcel;
-- = 3|6
