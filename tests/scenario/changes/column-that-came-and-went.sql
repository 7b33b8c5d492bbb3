-- The log has rows of a shape that the catalogue no longer knows.
CREATE TABLE raft (id int PRIMARY KEY, logs int);
-- @change
-- @may-refresh all
BEGIN; INSERT INTO raft VALUES (1,4); ALTER TABLE raft ADD sail text;
INSERT INTO raft VALUES (2,5,'square'); COMMIT;
ALTER TABLE raft DROP sail;
INSERT INTO raft VALUES (3,6);
-- @check
