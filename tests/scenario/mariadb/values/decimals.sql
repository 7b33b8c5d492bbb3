-- The log packs nine digits to a word, so each count of digits left over is a case, on both sides.
-- @only one-cycle refresh
CREATE TABLE exact (id int PRIMARY KEY, a decimal(1,0), b decimal(2,2), c decimal(5,3), d decimal(7,4),
 e decimal(9,5), f decimal(11,6), g decimal(13,7), h decimal(15,8), i decimal(17,9), j decimal(19,10),
 k decimal(65,0), l decimal(65,30), m decimal(30,30), n decimal(8,2) unsigned zerofill);
-- @change
INSERT INTO exact VALUES (1,9,0.99,99.999,999.9999,9999.99999,99999.999999,999999.9999999,9999999.99999999,
 99999999.999999999,999999999.9999999999,REPEAT('9',65),CONCAT(REPEAT('9',35),'.',REPEAT('9',30)),
 CONCAT('0.',REPEAT('9',30)),999999.99);
INSERT INTO exact VALUES (2,1,0.05,0.001,0.0001,0.00001,0.000001,0.0000001,0.00000001,0.000000001,0.0000000001,
 1000000000,1000000000000000000.000000000000000001,0.000000000000000000000000000001,1.5);
INSERT INTO exact SELECT -id,-a,-b,-c,-d,-e,-f,-g,-h,-i,-j,-k,-l,-m,n FROM exact;
INSERT INTO exact VALUES (0,0,0,0,0,0,0,0,0,0,0,0,0,0,0);
INSERT INTO exact (id) VALUES (3);
-- @check
-- @on all
SELECT b, c FROM exact WHERE id=-2;
-- = -0.05|-0.001
