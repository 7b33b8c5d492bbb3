-- Columns named as those of the CD and UOW tables are.
-- @only one-cycle
CREATE TABLE audit (id int PRIMARY KEY, x_id int, ibmsnap_operation text, ibmsnap_commitseq int, log_position text);
INSERT INTO audit VALUES (1,2,'D',3,'here');
-- @change
UPDATE audit SET id=2, x_id=1; INSERT INTO audit VALUES (1,1,'T',0,'there');
-- @check
