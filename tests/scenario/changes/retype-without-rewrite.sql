-- In UTC this ALTER rewrites nothing, yet every value is spelt differently afterwards.
-- @only one-cycle
CREATE TABLE alarm (id int PRIMARY KEY, rings timestamp);
INSERT INTO alarm VALUES (1,'2031-01-01 07:00');
-- @change
-- @may-refresh all
ALTER TABLE alarm ALTER rings TYPE timestamptz;
-- @check
