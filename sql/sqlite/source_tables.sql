-- What SQLite adds to capture_tables.sql. common/engines/sqlite/trigger_capture.hpp describes the protocol.

CREATE TABLE ibmsnap_signal (
  signal_id       INTEGER PRIMARY KEY,
  signal_time     TEXT NOT NULL DEFAULT (strftime('%Y-%m-%d %H:%M:%f', 'now')),
  signal_type     TEXT NOT NULL,
  signal_subtype  TEXT,
  signal_input_in TEXT,
  signal_state    CHAR(1) NOT NULL DEFAULT 'P' CHECK (signal_state IN ('P', 'R', 'C', 'F')),
  signal_lsn      BIGINT,
  signal_login    TEXT NOT NULL DEFAULT ''
);
CREATE INDEX ibmsnap_signal_by_input ON ibmsnap_signal (signal_input_in);
CREATE INDEX ibmsnap_signal_pending ON ibmsnap_signal (signal_id) WHERE signal_state = 'P';

-- The position that triggers are adding changes to.
CREATE TABLE ibmsnap_unit (
  commitseq       BIGINT NOT NULL,
  intentseq       BIGINT NOT NULL,
  unpublished     BIGINT NOT NULL,
  marked          CHAR(1) NOT NULL,  -- the application began it as a transaction
  applying        CHAR(1) NOT NULL,  -- Apply is writing it
  first_commitseq BIGINT             -- since the last boundary. NULL while triggers of layout level 1 are left
);
INSERT INTO ibmsnap_unit VALUES (1, 0, 0, 'N', 'N', 1);

-- The tables whose triggers have recorded changes out of turn, until their refresh is asked for.
CREATE TABLE ibmsnap_overtaken (registration_id INTEGER PRIMARY KEY);
