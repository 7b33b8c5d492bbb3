-- A transaction that overflows the server's decoding memory and Capture's own gets through, whole,
-- within a short sender time-out.
-- @slow
-- @only one-cycle
-- @server wal_sender_timeout=2s logical_decoding_work_mem=64kB
CREATE TABLE grain (id int PRIMARY KEY, pad text);
-- @change
-- @on store
UPDATE asn.ibmsnap_capparms SET memory_limit = 1;
BEGIN; INSERT INTO grain SELECT g,repeat('g',200) FROM generate_series(1,30000) g;
SAVEPOINT s; DELETE FROM grain WHERE id>10; ROLLBACK TO s; COMMIT;
-- @check
SELECT count(*), count(DISTINCT ibmsnap_commitseq) FROM {cd:grain};
-- = 30000|1
-- @on mariadb,sqlite
SELECT set_inserted FROM ibmsnap_applytrail WHERE set_inserted > 0;
-- = 30000
