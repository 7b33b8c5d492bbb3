-- The control tables that every source has, whether Capture or a CCD makes it one. The dialect fills
-- in the words in braces. docs/control-tables.md describes each column.

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_regcols (
  registration_id INTEGER NOT NULL,
  colno           INTEGER NOT NULL,
  column_id       INTEGER NOT NULL,
  column_name     TEXT NOT NULL,
  former_name     TEXT,
  column_type     TEXT NOT NULL,
  generation      TEXT,
  key_position    INTEGER NOT NULL,
  cd_column       TEXT,
  before_column   TEXT,
  last_synchpoint BIGINT,
  PRIMARY KEY (registration_id, colno)
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_pruncntl (
  map_id          {serial_key},
  target_server   {name} NOT NULL,
  apply_qual      {name} NOT NULL,
  set_name        {name} NOT NULL,
  target_owner    {name} NOT NULL,
  target_table    {name} NOT NULL,
  member_number   INTEGER NOT NULL DEFAULT 0,
  table_number    INTEGER NOT NULL DEFAULT 0,
  source_owner    {name} NOT NULL,
  source_table    {name} NOT NULL,
  synchpoint      BIGINT,
  synchtime       {timestamp},
  kept_synchpoint BIGINT,
  UNIQUE (target_server, set_name, target_owner, target_table, member_number, table_number)
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_prune_set (
  target_server  {name} NOT NULL,
  apply_qual     {name} NOT NULL,
  set_name       {name} NOT NULL,
  target_label   TEXT NOT NULL,
  synchpoint     BIGINT,
  synchtime      {timestamp},
  load_tracer    TEXT,
  report_time    {timestamp} NOT NULL,
  report_number  BIGINT NOT NULL DEFAULT 0,
  expiry_minutes INTEGER,
  expire_time    {timestamp},
  fail_time      {timestamp},
  PRIMARY KEY (target_server, set_name)
){options};

-- Last, so that it proves that the tables above exist.
CREATE TABLE IF NOT EXISTS {schema}ibmsnap_register (
  registration_id    INTEGER NOT NULL PRIMARY KEY,
  source_owner       {name} NOT NULL,
  source_table       {name} NOT NULL,
  global_record      CHAR(1) NOT NULL DEFAULT 'N' CHECK (global_record IN ('Y', 'N')),
  source_structure   SMALLINT NOT NULL DEFAULT 1 CHECK (source_structure IN (1, 3)),
  source_condensed   CHAR(1) NOT NULL DEFAULT 'Y' CHECK (source_condensed IN ('Y', 'N')),
  source_complete    CHAR(1) NOT NULL DEFAULT 'Y' CHECK (source_complete IN ('Y', 'N')),
  cd_owner           TEXT,
  cd_table           TEXT,
  cd_old_synchpoint  BIGINT,
  cd_new_synchpoint  BIGINT,
  ccd_owner          {name},
  ccd_table          {name},
  ccd_old_synchpoint BIGINT,
  feed_id            {name},
  all_rows           CHAR(1) NOT NULL DEFAULT 'Y' CHECK (all_rows IN ('Y', 'N')),
  uow_columns        CHAR(1) NOT NULL DEFAULT 'N' CHECK (uow_columns IN ('Y', 'N')),
  synchpoint         BIGINT,
  synchtime          {timestamp},
  disable_refresh    SMALLINT NOT NULL DEFAULT 0 CHECK (disable_refresh IN (0, 1)),
  before_img_prefix  TEXT,
  chg_upd_to_del_ins CHAR(1) NOT NULL DEFAULT 'N' CHECK (chg_upd_to_del_ins IN ('Y', 'N')),
  chgonly            CHAR(1) NOT NULL DEFAULT 'N' CHECK (chgonly IN ('Y', 'N')),
  conflict_level     SMALLINT NOT NULL DEFAULT 1 CHECK (conflict_level IN (0, 1)),
  recapture          CHAR(1) NOT NULL DEFAULT 'Y' CHECK (recapture IN ('Y', 'N')),
  all_columns        CHAR(1) NOT NULL DEFAULT 'Y' CHECK (all_columns IN ('Y', 'N')),
  deferrable_key     CHAR(1) NOT NULL DEFAULT 'N' CHECK (deferrable_key IN ('Y', 'N')),
  state              CHAR(1) NOT NULL DEFAULT 'I' CHECK (state IN ('I', 'A', 'S', 'D')),
  state_info         TEXT,
  shape_level        INTEGER NOT NULL DEFAULT 1,
  reload_level       INTEGER NOT NULL DEFAULT 0,
  reload_synchpoint  BIGINT,
  reload_reason      TEXT,
  gap_synchpoint     BIGINT,
  gap_reason         TEXT,
  writer_horizon     TEXT,
  fingerprint        TEXT,
  former_names       TEXT,
  rename_synchpoint  BIGINT,
  arch_level         INTEGER NOT NULL,
  UNIQUE (source_owner, source_table){deferred}
){options};
