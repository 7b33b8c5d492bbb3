-- Apply polls for its tracers by their input, and for starts by their state.
CREATE TABLE IF NOT EXISTS {schema}ibmsnap_signal (
  signal_id       {serial_key},
  signal_time     {timestamp} NOT NULL DEFAULT (UTC_TIMESTAMP(6)),
  signal_type     {name} NOT NULL DEFAULT 'ACTOR',
  signal_subtype  {name},
  signal_input_in VARCHAR(512),
  signal_state    CHAR(1) NOT NULL DEFAULT 'P' CHECK (signal_state IN ('P', 'R', 'C', 'F')),
  signal_lsn      BIGINT,
  signal_login    VARCHAR(512) NOT NULL DEFAULT (USER()),
  INDEX (signal_input_in),
  INDEX (signal_state)
){options};
