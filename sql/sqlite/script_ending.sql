SELECT complaint FROM temp.changed;
INSERT OR ROLLBACK INTO temp.verdict SELECT count(*) FROM temp.changed;
COMMIT;
