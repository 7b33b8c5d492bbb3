-- None of these changes a value, so none is worth a refresh.
-- @slow
-- @only each-commit
CREATE TABLE rope (id int PRIMARY KEY, metres int);
INSERT INTO rope VALUES (1,30);
-- @change
CREATE INDEX ON rope (metres); ANALYZE rope; COMMENT ON TABLE rope IS 'coils';
ALTER TABLE rope ALTER metres SET DEFAULT 10, ALTER metres SET NOT NULL, ADD CHECK (metres > 0);
GRANT SELECT (metres) ON rope TO PUBLIC; INSERT INTO rope (id) VALUES (2);
TRUNCATE rope; INSERT INTO rope (id) VALUES (3);
-- @check
-- These rewrite the table, which cannot always be told from a change of its values.
-- @may-refresh all
VACUUM FULL rope;
CLUSTER rope USING rope_pkey; INSERT INTO rope (id) VALUES (4);
-- @check
