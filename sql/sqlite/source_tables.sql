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

-- The unit of work that triggers are adding to.
CREATE TABLE ibmsnap_unit (
  commitseq   BIGINT NOT NULL,
  intentseq   BIGINT NOT NULL,
  unpublished BIGINT NOT NULL,
  marked      CHAR(1) NOT NULL,  -- the application began it as a transaction
  applying    CHAR(1) NOT NULL   -- Apply is writing it
);
INSERT INTO ibmsnap_unit VALUES (1, 0, 0, 'N', 'N');

-- When a replica's changes were made: each row holds from its change on, until the next.
CREATE TABLE ibmsnap_moment (
  commitseq BIGINT NOT NULL,
  intentseq BIGINT NOT NULL,
  written   TEXT NOT NULL,
  PRIMARY KEY (commitseq, intentseq)
) WITHOUT ROWID;

-- The tables whose triggers have recorded changes out of turn, until their refresh is asked for.
CREATE TABLE ibmsnap_overtaken (registration_id INTEGER PRIMARY KEY);

-- An insert into this view ends that unit. Each registered table adds a trigger to it.
CREATE VIEW ibmsnap_seal AS SELECT commitseq, '' AS actor, '' AS origin FROM ibmsnap_unit;

CREATE TRIGGER ibmsnap_seal_unit INSTEAD OF INSERT ON ibmsnap_seal BEGIN
  INSERT INTO ibmsnap_uow
    SELECT commitseq, commitseq, strftime('%Y-%m-%d %H:%M:%f000+00:00', 'now'), NEW.actor, '',
      NEW.origin, '0', marked, NULL
    FROM ibmsnap_unit WHERE intentseq > 0;
  UPDATE ibmsnap_unit SET commitseq = commitseq + 1, unpublished = unpublished + intentseq,
    intentseq = 0, marked = 'N', applying = 'N';
END;

CREATE TRIGGER ibmsnap_seal_signal AFTER INSERT ON ibmsnap_signal WHEN NEW.signal_state = 'P' BEGIN
  UPDATE ibmsnap_signal SET signal_lsn = (SELECT commitseq FROM ibmsnap_unit)
    WHERE signal_id = NEW.signal_id AND upper(trim(signal_type)) = 'USER';
  INSERT INTO ibmsnap_seal
    SELECT commitseq, CASE kind WHEN 'USER ACTOR' THEN input END,
      CASE kind WHEN 'CMD UPDANY' THEN input END
    FROM ibmsnap_unit, (SELECT nullif(trim(NEW.signal_input_in), '') AS input,
      upper(trim(NEW.signal_type) || ' ' || trim(NEW.signal_subtype)) AS kind);
  UPDATE ibmsnap_unit SET marked = 'Y'
    WHERE upper(trim(NEW.signal_type) || ' ' || trim(NEW.signal_subtype)) = 'USER BEGIN';
END;
