-- A unit of work may last for hours, so a replica notes when each change was made.
CREATE TRIGGER IF NOT EXISTS ibmsnap_note_moment AFTER UPDATE OF intentseq ON ibmsnap_unit
WHEN NEW.intentseq > OLD.intentseq BEGIN
  INSERT INTO ibmsnap_moment
    SELECT NEW.commitseq, OLD.intentseq + 1, written
    FROM (SELECT strftime('%Y-%m-%d %H:%M:%f000+00:00', 'now') AS written)
    WHERE written IS NOT (SELECT written FROM ibmsnap_moment WHERE commitseq = NEW.commitseq
      ORDER BY intentseq DESC LIMIT 1);
END;

CREATE TRIGGER IF NOT EXISTS ibmsnap_prune_moments AFTER DELETE ON ibmsnap_uow BEGIN
  DELETE FROM ibmsnap_moment WHERE commitseq = OLD.ibmsnap_commitseq;
END;
