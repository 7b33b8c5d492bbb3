-- Exact on PostgreSQL, and PostgreSQL's text elsewhere.
-- @only one-cycle refresh
-- @subscribe clickhouse --all --column-type "sundry.grid=Nullable(String)"
CREATE TABLE sundry (id uuid PRIMARY KEY, j json, jb jsonb, jp jsonpath, x xml, fixed bit(4), bits varbit,
 ip inet, net cidr, mac macaddr, mac8 macaddr8, pt point, ln line, seg lseg, bx box, pa path, pg polygon,
 ci circle, tv tsvector, tq tsquery, lsn pg_lsn, snap pg_snapshot, xact xid8, place tid, one "char",
 ints int4range, nums numrange, spans int8multirange, grid int[], words text[], boxes box[], blobs bytea[]);
INSERT INTO sundry (id) VALUES ('00000000-0000-0000-0000-000000000000');
-- @change
INSERT INTO sundry VALUES ('A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11','{"b": 1.10,  "b":"\u00e9"}','{"b":1.10,"a":[null]}',
 '$.a[*] ? (@ > 1)','text <a b="1"/>','0101','001','::ffff:1.2.3.4','10.1.0.0/16','08:00:2b:01:02:03',
 '08:00:2b:01:02:03:04:05','(0.1,1e300)','{1,2,3}','[(0,0),(1,1)]','(1,1),(0,0)','[(0,0),(1,2)]',
 '((0,0),(1,1),(1,0))','<(0,0),2>','a:1A ''it''''s'':2','a & !b','16/B374D848','10:20:14','18446744073709551615',
 '(1,2)','q','[1,5]','(1.10,)','{[1,2),[5,9)}','[0:1][2:3]={{1,2},{NULL,4}}','{"NULL",NULL,"","a\"b\\"}',
 '{(1,1),(0,0);(2,2),(1,1)}','{"\\x00"}');
UPDATE sundry SET ip='1.2.3.4/8' WHERE ip IS NULL;
-- @may-refresh clickhouse
-- @check
-- @on postgresql
SELECT DISTINCT pg_typeof(jb), pg_typeof(spans), pg_typeof(boxes) FROM sundry;
-- = jsonb|int8multirange|box[]
