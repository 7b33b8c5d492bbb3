-- Rows without a key are found by their values, so none may differ from one reading to the next.
-- @spare
-- @subscribe all tally --column loaded=now()
-- @refuses all tally loaded
CREATE TABLE tally (n int);
-- @change
-- @check
