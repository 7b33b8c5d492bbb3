-- Pruning waits for the slowest target. A target restored to before the pruned rows is refreshed.
-- @slow
-- @only one-cycle
-- @spare
CREATE TABLE memo (id int PRIMARY KEY);
-- @change
-- @back-up all
INSERT INTO memo VALUES (1);
-- @capture run --once
-- @overlap all
-- @capture prune
SELECT id FROM {cd:memo};
-- = 1
INSERT INTO memo VALUES (2);
-- @check
-- @capture prune
SELECT count(*) FROM {cd:memo};
-- = 0
-- @restore all
-- @refreshes all
-- @check
