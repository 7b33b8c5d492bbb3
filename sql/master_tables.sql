-- What any source needs to be the master of replicas. The dialect fills in the words in braces.
-- docs/control-tables.md describes each column.

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_uploads (
  target_server {name} NOT NULL,
  set_name      {name} NOT NULL,
  replica_id    {name} NOT NULL,
  synchpoint    BIGINT NOT NULL,
  synch_token   {name},
  first_upload  {timestamp} NOT NULL,
  key_series    INTEGER,
  PRIMARY KEY (target_server, set_name)
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_conflicts (
  conflict_id       {serial_key},
  conflict_time     {timestamp} NOT NULL,
  target_server     {name} NOT NULL,
  target_label      TEXT NOT NULL,
  set_name          {name} NOT NULL,
  source_owner      {name} NOT NULL,
  source_table      {name} NOT NULL,
  row_key           {long_text},
  replica_commitseq BIGINT NOT NULL,
  replica_intentseq BIGINT NOT NULL,
  replica_unit      BIGINT NOT NULL,
  replica_time      {timestamp} NOT NULL,
  operation         CHAR(1) NOT NULL,
  conflict_type     {name} NOT NULL,
  resolver          {name} NOT NULL,
  outcome           {name} NOT NULL,
  rej_code          CHAR(1) NOT NULL,
  before_image      {long_text},
  replica_image     {long_text},
  master_image      {long_text},
  final_image       {long_text},
  detail            {long_text},
  acknowledged      CHAR(1) NOT NULL DEFAULT 'N',
  UNIQUE (target_server, set_name, replica_commitseq, conflict_id)
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_unsettled (
  target_server {name} NOT NULL,
  set_name      {name} NOT NULL,
  key_hash      BIGINT NOT NULL,
  target_owner  {name} NOT NULL,
  target_table  {name} NOT NULL,
  key_values    {long_text} NOT NULL,
  rejection     CHAR(1) NOT NULL,
  replica_hash  BIGINT,
  master_hash   BIGINT,
  seen_hash     BIGINT,
  tracer        {name},
  PRIMARY KEY (target_server, set_name, key_hash)
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_row_times (
  key_hash     BIGINT PRIMARY KEY,
  row_hash     BIGINT NOT NULL,
  replica_time {timestamp} NOT NULL,
  upload_time  {timestamp} NOT NULL
){options};
