-- A registration of named columns takes no new one, and need not refresh for its default.
-- @only one-cycle
-- @register plot --columns id,acres
-- @ignore all plot
CREATE TABLE plot (id int PRIMARY KEY, owner text, acres int);
-- @change
ALTER TABLE plot ADD soil text DEFAULT 'clay', DROP owner;
INSERT INTO plot VALUES (1,40,'loam');
-- @check
-- @on all
SELECT * FROM plot;
-- = 1|40
