-- A broken fetch is not the end of the table: readers keep the old contents, and the next run
-- refreshes. The padding makes the table larger than the sockets' buffers.
-- @slow
-- @only one-cycle
CREATE TABLE seedling AS
 SELECT g AS id, md5(g::text) AS lot, repeat('p',3000) AS pad FROM generate_series(1,5000) g;
ALTER TABLE seedling ADD PRIMARY KEY (id);
-- @change
UPDATE seedling SET lot='late' WHERE id=1;
-- @apply all refresh --set main --later
-- @sever all refresh-batch
-- @on all
SELECT count(*), count(CASE WHEN lot='late' THEN 1 END) FROM seedling;
-- = 5000|0
UPDATE seedling SET lot='late' WHERE id=5000;
-- @refreshes all
-- @check
SELECT count(*),count(*) FILTER (WHERE lot='late') FROM seedling;
-- = 5000|2
