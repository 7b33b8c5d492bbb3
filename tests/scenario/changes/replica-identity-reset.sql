-- Someone undoes REPLICA IDENTITY FULL, so the log no longer has an unchanged TOASTed value.
-- @only one-cycle
CREATE TABLE essay (id int PRIMARY KEY, mark int, body text);
ALTER TABLE essay ALTER body SET STORAGE EXTERNAL;
INSERT INTO essay VALUES (1,0,repeat('w',9000));
-- @change
-- @refreshes all
ALTER TABLE essay REPLICA IDENTITY DEFAULT;
UPDATE essay SET mark=1;
-- @check
