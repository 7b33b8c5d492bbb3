-- PostgreSQL retypes no column that a view reads, so Apply makes the views again as they were.
-- @only one-cycle
CREATE TABLE poll (id int PRIMARY KEY, answer text);
INSERT INTO poll VALUES (1,'aye');
-- @change
-- @on postgresql
CREATE VIEW answers WITH (security_barrier) AS SELECT id, answer FROM poll;
-- @on postgresql
CREATE VIEW outer_answers AS SELECT answer FROM answers; GRANT SELECT ON answers TO PUBLIC;
-- @on postgresql
COMMENT ON COLUMN answers.id IS 'it''s; $$'; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC;
-- @refreshes all
ALTER TABLE poll ALTER answer TYPE int USING length(answer);
-- @check
-- @on postgresql
SELECT answer, has_table_privilege('public','answers','SELECT'), has_table_privilege('public','outer_answers','SELECT'),
 col_description('answers'::regclass,1), reloptions FROM outer_answers, pg_class WHERE relname='answers';
-- = 3|t|f|it's; $$|{security_barrier=true}
