-- The triggers that give changes their positions. common/engines/sqlite/trigger_capture.hpp describes them.

-- An insert into this view gives the change just recorded a position of its own, unless it is of a marked unit.
-- The value is NULL, or the registration whose change was recorded out of turn.
CREATE VIEW IF NOT EXISTS ibmsnap_step AS SELECT NULL AS overtaken;

DROP TRIGGER IF EXISTS ibmsnap_step_doubt;
CREATE TRIGGER ibmsnap_step_doubt INSTEAD OF INSERT ON ibmsnap_step
WHEN NEW.overtaken IS NOT NULL AND NEW.overtaken NOT IN ibmsnap_overtaken BEGIN
  INSERT INTO ibmsnap_overtaken VALUES (NEW.overtaken);
END;

DROP TRIGGER IF EXISTS ibmsnap_step_unit;
CREATE TRIGGER ibmsnap_step_unit INSTEAD OF INSERT ON ibmsnap_step
WHEN (SELECT marked = 'N' AND applying = 'N' AND intentseq > 0 AND first_commitseq IS NOT NULL FROM ibmsnap_unit) BEGIN
  INSERT INTO ibmsnap_uow (ibmsnap_commitseq, ibmsnap_uowid, ibmsnap_logmarker, log_position, is_transaction)
    SELECT commitseq, first_commitseq, strftime('%Y-%m-%d %H:%M:%f000+00:00', 'now'), '', 'N' FROM ibmsnap_unit;
  UPDATE ibmsnap_unit SET commitseq = commitseq + 1, unpublished = unpublished + intentseq, intentseq = 0;
END;

-- An insert into this one sets a boundary. Each registered table adds a trigger to it.
CREATE VIEW IF NOT EXISTS ibmsnap_seal AS SELECT commitseq, '' AS actor, '' AS origin FROM ibmsnap_unit;

DROP TRIGGER IF EXISTS ibmsnap_seal_unit;
CREATE TRIGGER ibmsnap_seal_unit INSTEAD OF INSERT ON ibmsnap_seal BEGIN
  INSERT INTO ibmsnap_uow (ibmsnap_commitseq, ibmsnap_uowid, ibmsnap_logmarker, log_position, ibmsnap_apply_qual,
                           is_transaction)
    SELECT commitseq, NEW.commitseq, strftime('%Y-%m-%d %H:%M:%f000+00:00', 'now'), '', NEW.origin, marked
    FROM ibmsnap_unit WHERE intentseq > 0;
  UPDATE ibmsnap_uow SET ibmsnap_authid = NEW.actor WHERE NEW.actor IS NOT NULL AND ibmsnap_commitseq >= NEW.commitseq;
  UPDATE ibmsnap_unit SET commitseq = commitseq + 1, unpublished = unpublished + intentseq, intentseq = 0,
    marked = 'N', applying = 'N', first_commitseq = CASE WHEN first_commitseq IS NOT NULL THEN commitseq + 1 END;
END;

DROP TRIGGER IF EXISTS ibmsnap_seal_signal;
CREATE TRIGGER ibmsnap_seal_signal AFTER INSERT ON ibmsnap_signal WHEN NEW.signal_state = 'P' BEGIN
  UPDATE ibmsnap_signal SET signal_lsn = (SELECT commitseq FROM ibmsnap_unit)
    WHERE signal_id = NEW.signal_id AND upper(trim(signal_type)) = 'USER';
  INSERT INTO ibmsnap_seal
    SELECT coalesce(first_commitseq, commitseq), CASE kind WHEN 'USER ACTOR' THEN input END,
      CASE kind WHEN 'CMD UPDANY' THEN input END
    FROM ibmsnap_unit, (SELECT nullif(trim(NEW.signal_input_in), '') AS input,
                          upper(trim(NEW.signal_type) || ' ' || trim(NEW.signal_subtype)) AS kind);
  UPDATE ibmsnap_unit SET marked = 'Y'
    WHERE upper(trim(NEW.signal_type) || ' ' || trim(NEW.signal_subtype)) = 'USER BEGIN';
END;
