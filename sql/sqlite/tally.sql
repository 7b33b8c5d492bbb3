-- How many rows each registered table should have. common/engines/sqlite/tallies.hpp tells why.
CREATE TABLE IF NOT EXISTS ibmsnap_tally (
  registration_id INTEGER PRIMARY KEY,
  net_rows        BIGINT NOT NULL DEFAULT 0,  -- inserts less deletes, before the open unit
  doubts          BIGINT NOT NULL DEFAULT 0,  -- writes that may have deleted a row unseen
  other_rows      BIGINT,                     -- at the last count, the rows beyond net_rows
  counted_doubts  BIGINT NOT NULL DEFAULT 0,
  filled_column   INTEGER,                    -- see refills.hpp
  counted_schema  BIGINT                      -- NULL until the first count
);
