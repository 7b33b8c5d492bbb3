-- A policy that would hide rows from a refresh is an error, and the copy keeps its rows.
-- @only least-rights
CREATE TABLE chart (id int PRIMARY KEY, private boolean);
INSERT INTO chart VALUES (1,false),(2,true);
-- @change
ALTER TABLE chart ENABLE ROW LEVEL SECURITY; CREATE POLICY open_only ON chart USING (NOT private);
-- @apply all refresh --set main --later
-- @stops all chart security BYPASSRLS
-- @check
-- @on all
SELECT count(*) FROM chart;
-- = 2
