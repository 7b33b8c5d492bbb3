-- An index comes and goes between two cycles. Only if REPLACE has used it is a refresh needed.
-- @only one-cycle
CREATE TABLE badge (id integer PRIMARY KEY, code int);
INSERT INTO badge VALUES (1,10),(2,20);
-- @change
CREATE UNIQUE INDEX passing ON badge (code); REPLACE INTO badge VALUES (2,30),(3,40); DROP INDEX passing;
-- @check
CREATE UNIQUE INDEX passing ON badge (code); UPDATE OR REPLACE badge SET code=10 WHERE id=3; DROP INDEX passing;
-- @refreshes all
-- @check
