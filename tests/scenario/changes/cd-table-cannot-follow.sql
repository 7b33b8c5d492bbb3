-- A registration whose CD table cannot be altered stops alone.
-- @only one-cycle
-- @ignore all crate other
CREATE TABLE crate (id int PRIMARY KEY);
CREATE TABLE other (id int PRIMARY KEY);
-- @change
DROP VIEW {cd:crate};
ALTER TABLE crate ADD kg int;
INSERT INTO other VALUES (1);
-- @capture run --once
-- @stops all crate register
-- @check
SELECT id FROM {cd:other};
-- = 1
