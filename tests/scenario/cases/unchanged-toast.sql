-- The log omits an unchanged TOASTed value. Row 20 catches a key change applied as a delete and an
-- insert; row 3 catches condensing.
CREATE TABLE manual (id int PRIMARY KEY, rev int, body text);
ALTER TABLE manual ALTER body SET STORAGE EXTERNAL;
-- @when full ALTER TABLE manual REPLICA IDENTITY FULL;
-- @unless full @transactional
INSERT INTO manual VALUES (1,0,repeat('kq',6000)),(2,0,repeat('zw',6000));
-- @change
UPDATE manual SET rev=1 WHERE id=1;
UPDATE manual SET id=20 WHERE id=2;
INSERT INTO manual VALUES (3,0,repeat('mn',6000));
UPDATE manual SET rev=5 WHERE id=3;
-- @check
SELECT id,rev,length(body),left(body,2) FROM manual ORDER BY id;
-- = 1|1|12000|kq
-- = 3|5|12000|mn
-- = 20|0|12000|zw
SELECT count(body), count(ibmsnap_unchanged) FROM {cd:manual};
-- @when full -- = 4|0
-- @unless full -- = 1|3
