-- Capture's control tables, beside those of register_tables.sql. The dialect fills in the words
-- in braces. docs/control-tables.md describes each column.

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_regrules (
  pattern            {name} PRIMARY KEY,
  excluded           TEXT NOT NULL DEFAULT ('[]'),
  before_images      CHAR(1) NOT NULL DEFAULT 'N' CHECK (before_images IN ('Y', 'N')),
  chg_upd_to_del_ins CHAR(1) NOT NULL DEFAULT 'N' CHECK (chg_upd_to_del_ins IN ('Y', 'N')),
  chgonly            CHAR(1) NOT NULL DEFAULT 'N' CHECK (chgonly IN ('Y', 'N'))
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_reg_left_out (
  source_owner {name} NOT NULL,
  source_table {name} NOT NULL,
  reason       TEXT NOT NULL,
  PRIMARY KEY (source_owner, source_table)
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_cascades (
  ibmsnap_commitseq BIGINT NOT NULL,
  ibmsnap_intentseq BIGINT NOT NULL,
  spare_intents     BIGINT NOT NULL,
  parent_owner      TEXT NOT NULL,
  parent_table      TEXT NOT NULL,
  old_values        TEXT NOT NULL,
  new_values        TEXT,
  PRIMARY KEY (ibmsnap_commitseq, ibmsnap_intentseq)
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_capcommit (
  synchpoint       BIGINT PRIMARY KEY,
  first_synchpoint BIGINT NOT NULL,
  synchtime        {timestamp} NOT NULL,
  token            TEXT NOT NULL,
  cd_bytes         BIGINT NOT NULL,
  capture_time     {timestamp} NOT NULL,
  rows_before      BIGINT NOT NULL
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_restart (
  source_id        {name} PRIMARY KEY,
  epoch            TEXT NOT NULL,
  log_position     TEXT,
  log_proof        TEXT,
  max_commitseq    BIGINT NOT NULL,
  max_commit_time  {timestamp},
  curr_commit_time {timestamp},
  register_level   BIGINT NOT NULL DEFAULT 0,
  total_rows       BIGINT NOT NULL DEFAULT 0,
  read_time        {timestamp},
  run_mode         CHAR(1) CHECK (run_mode IN ('D', 'S', 'O')),
  run_place        TEXT,
  last_error       TEXT,
  last_error_time  {timestamp},
  place_names      TEXT,
  place_instance   TEXT
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_capparms (
  only_row         CHAR(1) PRIMARY KEY DEFAULT 'Y' CHECK (only_row = 'Y'),
  commit_interval  INTEGER NOT NULL DEFAULT 10 CHECK (commit_interval > 0),     -- milliseconds
  prune_interval   INTEGER NOT NULL DEFAULT 10 CHECK (prune_interval > 0),      -- seconds
  retention_limit  INTEGER NOT NULL DEFAULT 10080 CHECK (retention_limit >= 0), -- minutes
  memory_limit     INTEGER NOT NULL DEFAULT 32 CHECK (memory_limit > 0),        -- megabytes
  monitor_interval INTEGER NOT NULL DEFAULT 60 CHECK (monitor_interval > 0),    -- seconds
  monitor_limit    INTEGER NOT NULL DEFAULT 10080 CHECK (monitor_limit > 0),    -- minutes
  trace_limit      INTEGER NOT NULL DEFAULT 10080 CHECK (trace_limit > 0),      -- minutes
  signal_limit     INTEGER NOT NULL DEFAULT 10080 CHECK (signal_limit > 0),     -- minutes
  conflict_limit   INTEGER CHECK (conflict_limit > 0),                          -- minutes
  expiry_limit     INTEGER NOT NULL DEFAULT 20160 CHECK (expiry_limit > 0),     -- minutes
  max_lag          INTEGER NOT NULL DEFAULT 300 CHECK (max_lag >= 0),           -- seconds
  max_silence      INTEGER NOT NULL DEFAULT 600 CHECK (max_silence > 0),        -- seconds
  max_held_log     INTEGER NOT NULL DEFAULT 1024 CHECK (max_held_log > 0),      -- megabytes
  autoprune        CHAR(1) NOT NULL DEFAULT 'Y' CHECK (autoprune IN ('Y', 'N'))
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_capmon (
  monitor_time     {timestamp} PRIMARY KEY,
  synchtime        {timestamp},
  cd_rows_inserted BIGINT NOT NULL,
  trans_processed  BIGINT NOT NULL
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_captrace (
  trace_id    {serial_key},
  trace_time  {timestamp} NOT NULL,
  operation   TEXT NOT NULL,
  description TEXT NOT NULL
){options};
