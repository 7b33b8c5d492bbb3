-- Apply's control tables, for every engine. The dialect fills in the words in braces.
-- docs/control-tables.md describes each column. IF NOT EXISTS lets an engine whose DDL commits by
-- itself finish an interrupted installation. All else is standard SQL, for databases that we do not
-- know: so DEFAULT comes before NOT NULL, a check allows NULL in so many words, and no query may
-- compare or sort a long text.

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_subs_set (
  apply_qual        {name} NOT NULL,
  set_name          {name} NOT NULL,
  whos_on_first     CHAR(1) DEFAULT 'S' NOT NULL CHECK (whos_on_first IN ('S', 'F')),
  activate          SMALLINT DEFAULT 1 NOT NULL CHECK (activate IN (0, 1)),
  source_server     {long_text} NOT NULL,
  distribution_server {long_text},
  source_id         {name} NOT NULL,
  source_epoch      {name},
  status            SMALLINT DEFAULT 0 NOT NULL CHECK (status IN (-1, 0, 1, 2)),
  lastrun           {timestamp},
  lastsuccess       {timestamp},
  synchpoint        BIGINT,
  synchtime         {timestamp},
  complete_time     {timestamp},
  synch_token       {name},
  load_tracer       {name},
  refresh_type      CHAR(1) DEFAULT 'R' NOT NULL CHECK (refresh_type IN ('R', 'E', 'B')),
  sleep_minutes     INTEGER DEFAULT 0 NOT NULL CHECK (sleep_minutes >= 0),
  event_name        {name},
  last_event        {timestamp},
  commit_count      INTEGER CHECK (commit_count IS NULL OR commit_count > 0),
  max_synch_minutes INTEGER CHECK (max_synch_minutes IS NULL OR max_synch_minutes > 0),
  recopy_seconds    INTEGER DEFAULT 60 NOT NULL CHECK (recopy_seconds > 0),
  validate_minutes  INTEGER CHECK (validate_minutes IS NULL OR validate_minutes > 0),
  auto_repair       CHAR(1) DEFAULT 'N' NOT NULL CHECK (auto_repair IN ('Y', 'N')),
  next_validation   {timestamp},
  allow_expiry      CHAR(1) DEFAULT 'N' NOT NULL CHECK (allow_expiry IN ('Y', 'N')),
  expiry_minutes    INTEGER CHECK (expiry_minutes IS NULL OR expiry_minutes > 0),
  coerce_values     CHAR(1) DEFAULT 'N' NOT NULL CHECK (coerce_values IN ('Y', 'N')),
  fire_triggers     CHAR(1) DEFAULT 'N' NOT NULL CHECK (fire_triggers IN ('Y', 'N')),
  whole_schema      CHAR(1) DEFAULT 'N' NOT NULL CHECK (whole_schema IN ('Y', 'N')),
  way_back          CHAR(1) DEFAULT 'N' NOT NULL CHECK (way_back IN ('Y', 'N')),
  last_error        {long_text},
  last_error_time   {timestamp},
  stall_time        {timestamp},
  stall_reason      {long_text},
  arch_level        INTEGER NOT NULL,
  CONSTRAINT ibmsnap_refresh_type_needs_sleep_minutes CHECK (refresh_type <> 'B' OR sleep_minutes > 0),
  CONSTRAINT ibmsnap_refresh_type_needs_event_name CHECK (refresh_type = 'R' OR event_name IS NOT NULL),
  PRIMARY KEY (set_name, whos_on_first)
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_subs_event (
  event_name     {name} NOT NULL,
  event_time     {timestamp} NOT NULL,
  end_synchpoint BIGINT,
  end_of_period  {timestamp},
  PRIMARY KEY (event_name, event_time)
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_subs_stmts (
  apply_qual       {name} DEFAULT 'default' NOT NULL,
  set_name         {name} NOT NULL,
  whos_on_first    CHAR(1) DEFAULT 'S' NOT NULL,
  before_or_after  CHAR(1) NOT NULL CHECK (before_or_after IN ('S', 'B', 'A', 'F')),
  stmt_number      INTEGER NOT NULL,
  sql_stmt         {long_text} NOT NULL,
  accept_sqlstates {long_text},
  PRIMARY KEY (set_name, whos_on_first, before_or_after, stmt_number)
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_subs_membr (
  apply_qual          {name} NOT NULL,
  set_name            {name} NOT NULL,
  whos_on_first       CHAR(1) DEFAULT 'S' NOT NULL,
  source_owner        {name} NOT NULL,
  source_table        {name} NOT NULL,
  registration_id     INTEGER NOT NULL,
  target_owner        {name} NOT NULL,
  target_table        {name} NOT NULL,
  member_number       INTEGER DEFAULT 0 NOT NULL,
  target_structure    SMALLINT DEFAULT 8 NOT NULL CHECK (target_structure IN (3, 4, 5, 6, 7, 8)),
  target_condensed    CHAR(1) DEFAULT 'Y' NOT NULL CHECK (target_condensed IN ('Y', 'N')),
  target_complete     CHAR(1) DEFAULT 'Y' NOT NULL CHECK (target_complete IN ('Y', 'N')),
  member_state        CHAR(1) NOT NULL
    CHECK (member_state IN ('N', 'W', 'H', 'S', 'C', 'L', 'P', 'D')),
  target_prefix       {name},
  lowercase_names     CHAR(1) NOT NULL CHECK (lowercase_names IN ('Y', 'N')),
  created_target      CHAR(1) NOT NULL CHECK (created_target IN ('Y', 'N')),
  owns_rows           CHAR(1) NOT NULL CHECK (owns_rows IN ('Y', 'N')),
  refresh_ordered     CHAR(1) NOT NULL CHECK (refresh_ordered IN ('Y', 'N')),
  shape_level         INTEGER NOT NULL,
  excluded_columns    {long_text} NOT NULL,
  listed_columns      {long_text},
  waiting_columns     {long_text},
  spent_columns       {long_text},
  keep_dropped        CHAR(1) DEFAULT 'N' NOT NULL CHECK (keep_dropped IN ('Y', 'N')),
  order_by            {long_text},
  partition_by        {long_text},
  exact_text          CHAR(1) DEFAULT 'N' NOT NULL CHECK (exact_text IN ('Y', 'N')),
  outgrown_columns    {long_text},
  predicates          {long_text},
  uow_cd_predicates   {long_text},
  target_predicates   {long_text},
  key_origin          CHAR(1) NOT NULL CHECK (key_origin IN ('S', 'U', 'A')),
  before_images       CHAR(1) NOT NULL CHECK (before_images IN ('N', 'K', 'A')),
  row_detail          CHAR(1) CHECK (row_detail IS NULL OR row_detail IN ('K', 'V', 'D', 'B')),
  store_need          CHAR(1) DEFAULT 'N' NOT NULL CHECK (store_need IN ('N', 'L', 'S')),
  reread_synchpoint   BIGINT,
  missed_cascade      BIGINT,
  stage_scope         {long_text},
  view_tables         {long_text},
  ccd_registration    INTEGER,
  reload_level        INTEGER NOT NULL,
  recorded_synchpoint BIGINT,
  accepted_synchpoint BIGINT,
  load_synchpoint     BIGINT,
  load_snapshot       {long_text},
  stage_kind          CHAR(1) CHECK (stage_kind IS NULL OR stage_kind IN ('R', 'P', 'D')),
  refresh_only        CHAR(1) NOT NULL CHECK (refresh_only IN ('Y', 'N')),
  refresh_order       INTEGER,
  refresh_mode        VARCHAR(16) NOT NULL
    CHECK (refresh_mode IN ('standard', 'differential', 'differential-log', 'log-only')),
  use_subset          CHAR(1) NOT NULL CHECK (use_subset IN ('Y', 'N')),
  source_where        {long_text},
  target_where        {long_text},
  refresh_result      {long_text},
  refresh_refused     CHAR(1) NOT NULL CHECK (refresh_refused IN ('Y', 'N')),
  log_table           {name},
  resolver            VARCHAR(16) DEFAULT 'master' NOT NULL
    CHECK (resolver IN ('master', 'replica', 'latest', 'merge', 'additive', 'sql')),
  resolver_argument   {long_text},
  keys_apart          CHAR(1) DEFAULT 'N' NOT NULL CHECK (keys_apart IN ('N', 'S', 'U')),
  upload_start        BIGINT,
  upload_checked      BIGINT,
  added_columns       {long_text},
  retyped_columns     {long_text},
  columns_tracer      {name},
  pending_change      {long_text},
  former_names        {long_text},
  chosen_by_rule      CHAR(1) DEFAULT 'N' NOT NULL CHECK (chosen_by_rule IN ('Y', 'N')),
  omits_offsets       CHAR(1) DEFAULT 'N' NOT NULL CHECK (omits_offsets IN ('Y', 'N')),
  defers_key          CHAR(1) DEFAULT 'N' NOT NULL CHECK (defers_key IN ('Y', 'N')),
  doubt               CHAR(1) CHECK (doubt IS NULL OR doubt IN ('D', 'F', 'U', 'X')),
  doubt_time          {timestamp},
  doubt_reason        {long_text},
  CONSTRAINT ibmsnap_subset_needs_both_predicates
    CHECK (use_subset = 'N' OR (source_where IS NOT NULL AND target_where IS NOT NULL)),
  PRIMARY KEY (set_name, whos_on_first, target_owner, target_table, member_number)
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_subs_cols (
  apply_qual    {name} NOT NULL,
  set_name      {name} NOT NULL,
  whos_on_first CHAR(1) DEFAULT 'S' NOT NULL,
  target_owner  {name} NOT NULL,
  target_table  {name} NOT NULL,
  member_number INTEGER DEFAULT 0 NOT NULL,
  target_name   {name} NOT NULL,
  colno         INTEGER NOT NULL,
  expression    {long_text} NOT NULL,
  is_key        CHAR(1) NOT NULL CHECK (is_key IN ('Y', 'N')),
  column_type   {long_text} NOT NULL,
  source_name   {name},
  column_id     INTEGER,
  first_colno   INTEGER,
  before_image  CHAR(1) DEFAULT 'N' NOT NULL CHECK (before_image IN ('Y', 'N')),
  dropped       CHAR(1) DEFAULT 'N' NOT NULL CHECK (dropped IN ('Y', 'N')),
  comparable    CHAR(1) DEFAULT 'Y' NOT NULL CHECK (comparable IN ('Y', 'N')),
  target_type   {long_text},
  type_is_users CHAR(1) DEFAULT 'N' NOT NULL CHECK (type_is_users IN ('Y', 'N')),
  mask          {long_text},
  mask_check    {name},
  PRIMARY KEY (set_name, whos_on_first, target_owner, target_table, member_number, target_name)
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_subs_rules (
  set_name {name} NOT NULL,
  pattern  {name} NOT NULL,
  excluded {long_text} NOT NULL,
  flags    {long_text} NOT NULL,
  PRIMARY KEY (set_name, pattern)
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_subs_left_out (
  set_name     {name} NOT NULL,
  source_owner {name} NOT NULL,
  source_table {name} NOT NULL,
  reason       {long_text} NOT NULL,
  PRIMARY KEY (set_name, source_owner, source_table)
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_subs_waiting (
  set_name     {name} NOT NULL,
  source_owner {name} NOT NULL,
  source_table {name} NOT NULL,
  reason       {long_text} NOT NULL,
  PRIMARY KEY (set_name, source_owner, source_table)
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_subs_masks (
  set_name      {name} NOT NULL,
  target_owner  {name} NOT NULL,
  target_table  {name} NOT NULL,
  source_column {name} NOT NULL,
  mask          {long_text} NOT NULL,
  PRIMARY KEY (set_name, target_owner, target_table, source_column)
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_subs_objects (
  set_name      {name} NOT NULL,
  object_key    {name} NOT NULL,
  object_type   {long_text} NOT NULL,
  object_name   {long_text} NOT NULL,
  target_owner  {name},
  target_table  {name},
  source_digest {name},
  target_digest {name},
  wake_order    INTEGER,
  wake_sql      {long_text},
  PRIMARY KEY (set_name, object_key)
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_subs_drift (
  set_name     {name} NOT NULL,
  drift_number INTEGER NOT NULL,
  description  {long_text} NOT NULL,
  PRIMARY KEY (set_name, drift_number)
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_cutovers (
  set_name      {name} NOT NULL PRIMARY KEY,
  source_server {long_text} NOT NULL,
  distribution_server {long_text},
  way_back      CHAR(1) NOT NULL CHECK (way_back IN ('Y', 'N')),
  endtime       {timestamp} NOT NULL,
  outage_ms     BIGINT NOT NULL,
  synchpoint    BIGINT NOT NULL,
  source_tables {long_text}
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_history_notes (
  note_id            {serial_key},
  note_time          {timestamp} NOT NULL,
  note_type          CHAR(1) NOT NULL CHECK (note_type IN ('R', 'S', 'G', 'P')),
  set_name           {name} NOT NULL,
  target_owner       {name} NOT NULL,
  target_table       {name} NOT NULL,
  member_number      INTEGER NOT NULL,
  after_synchpoint   BIGINT,
  through_synchpoint BIGINT,
  description        {long_text} NOT NULL,
  after_time         {timestamp},
  through_time       {timestamp},
  details            {long_text}
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_load_parts (
  set_name         {name} NOT NULL,
  target_owner     {name} NOT NULL,
  target_table     {name} NOT NULL,
  member_number    INTEGER DEFAULT 0 NOT NULL,
  part_number      INTEGER NOT NULL,
  part_condition   {long_text} NOT NULL,
  rows_copied      BIGINT,
  first_snapshot   {long_text} NOT NULL,
  first_synchpoint BIGINT NOT NULL,
  load_signature   {name} NOT NULL,
  witness          {name} NOT NULL,
  PRIMARY KEY (set_name, target_owner, target_table, member_number, part_number)
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_applytrail (
  trail_id          {serial_key},
  apply_qual        {name} NOT NULL,
  set_name          {name} NOT NULL,
  whos_on_first     CHAR(1) DEFAULT 'S' NOT NULL,
  status            SMALLINT NOT NULL,
  full_refresh      CHAR(1) NOT NULL,
  set_inserted      BIGINT NOT NULL,
  set_updated       BIGINT NOT NULL,
  set_deleted       BIGINT NOT NULL,
  set_reworked      BIGINT NOT NULL,
  set_rejected_trxs BIGINT DEFAULT 0 NOT NULL,
  lastrun           {timestamp} NOT NULL,
  endtime           {timestamp} NOT NULL,
  source_conn_time  {timestamp},
  synchpoint        BIGINT,
  synchtime         {timestamp},
  target_table      {long_text},
  "sqlstate"        CHAR(5),
  apperrm           {long_text},
  -- An index by which the latest failures are found in a long trail.
  UNIQUE (status, trail_id)
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_applyparms (
  only_row         CHAR(1) DEFAULT 'Y' NOT NULL PRIMARY KEY CHECK (only_row = 'Y'),
  monitor_interval INTEGER DEFAULT 60 NOT NULL CHECK (monitor_interval > 0),   -- seconds
  monitor_limit    INTEGER DEFAULT 10080 NOT NULL CHECK (monitor_limit > 0),   -- minutes
  trail_limit      INTEGER DEFAULT 10080 NOT NULL CHECK (trail_limit > 0),     -- minutes
  log_table_limit  INTEGER DEFAULT 43200 NOT NULL CHECK (log_table_limit > 0), -- minutes
  max_lag          INTEGER DEFAULT 300 NOT NULL CHECK (max_lag >= 0),          -- seconds
  max_silence      INTEGER DEFAULT 600 NOT NULL CHECK (max_silence > 0)        -- seconds
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_applyrun (
  apply_qual  {name} NOT NULL PRIMARY KEY,
  run_mode    CHAR(1) NOT NULL CHECK (run_mode IN ('D', 'S', 'O')),
  run_place   {long_text} NOT NULL,
  report_time {timestamp} NOT NULL,
  last_trail  BIGINT NOT NULL
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_applymon (
  monitor_id   {serial_key},
  monitor_time {timestamp} NOT NULL,
  set_name     {name} NOT NULL,
  rows_applied BIGINT NOT NULL,
  delay_ms     BIGINT,
  UNIQUE (monitor_time, monitor_id)
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_subs_report (
  set_name      {name} NOT NULL PRIMARY KEY,
  report_number BIGINT NOT NULL,
  rival_score   INTEGER NOT NULL
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_validations (
  validation_id  {serial_key},
  endtime        {timestamp} NOT NULL,
  set_name       {name} NOT NULL,
  outcome        VARCHAR(16) NOT NULL CHECK (outcome IN ('equal', 'different', 'repaired', 'failed')),
  rows_compared  BIGINT NOT NULL,
  rows_different BIGINT NOT NULL,
  description    {long_text}
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_logtables (
  log_table    {name} NOT NULL PRIMARY KEY,
  create_time  {timestamp} NOT NULL,
  set_name     {name} NOT NULL,
  target_owner {name} NOT NULL,
  target_table {name} NOT NULL
){options};

CREATE TABLE IF NOT EXISTS {schema}ibmsnap_skips (
  skip_id      {serial_key},
  skip_time    {timestamp} NOT NULL,
  set_name     {name} NOT NULL,
  commitseq    BIGINT NOT NULL,
  intentseq    BIGINT NOT NULL,
  target_owner {name} NOT NULL,
  target_table {name} NOT NULL,
  operation    CHAR(1) NOT NULL,
  row_image    {long_text},
  old_key      {long_text},
  reason       {long_text} NOT NULL
){options};

-- Last, so that its row proves that the tables above exist.
CREATE TABLE IF NOT EXISTS {schema}ibmsnap_target (
  only_row       CHAR(1) DEFAULT 'Y' NOT NULL PRIMARY KEY CHECK (only_row = 'Y'),
  target_id      {name} NOT NULL,
  place_names    {long_text},
  place_instance {long_text},
  arch_level     INTEGER NOT NULL
){options};
