-- The log holds ordinals, whose labels are those of their own moment and not today's.
-- @also refresh
CREATE TABLE kiln (id int PRIMARY KEY, heat enum('low','it''s hot','1'), glaze set('ash','tin','salt'));
INSERT INTO kiln VALUES (1,'low','ash');
-- @change
INSERT INTO kiln VALUES (2,'it''s hot','salt,ash'),(3,'1','');
ALTER TABLE kiln MODIFY heat enum('off','low','it''s hot','1');
INSERT INTO kiln VALUES (4,'low','tin');
-- @check
-- @on all
SELECT * FROM kiln ORDER BY id;
-- = 1|low|ash
-- = 2|it's hot|ash,salt
-- = 3|1|
-- = 4|low|tin
