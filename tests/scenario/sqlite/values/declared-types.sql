-- Each kind of declaration, with the extremes of the values that belong in it.
-- @slow
-- @only one-cycle refresh
CREATE TABLE sample (id INTEGER PRIMARY KEY, i TINYINT, r REAL, d DOUBLE PRECISION, n NUMERIC(10,2), b BOOLEAN, raw BLOB,
 t NVARCHAR(3), at DATETIME, plain);
-- @change
INSERT INTO sample VALUES (-9223372036854775808,9223372036854775807,1.7976931348623157e308,5e-324,0.99,1,x'','longer than three','2030-01-01 00:00:00','word'),
 (9223372036854775807,-9223372036854775808,0.1+0.2,-1e-300,9007199254740993,0,x'00ff5c27','','not a date',''),
 (0,0,3,9007199254740993,1.0/3,NULL,zeroblob(300000),'é😀 ' || char(9,10,13) || '\N''','2030-01-01T00:00:00Z','X''41'''),
 (1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO sample (id,r,n) WITH RECURSIVE c (i) AS (SELECT 10 UNION ALL SELECT i+1 FROM c WHERE i<2000)
 SELECT i, sin(i)*pow(10,i*7%600-300), i/100.0 FROM c;
-- The column for times gives way to one for text, whose rows are read again.
-- @refreshes postgresql,mariadb
-- @check
-- @on postgresql
SELECT string_agg(format_type(atttypid,NULL), ',' ORDER BY attnum) FROM pg_attribute WHERE attrelid='sample'::regclass AND attnum>0;
-- = bigint,bigint,double precision,double precision,numeric,boolean,bytea,text,text,text
-- @on sqlite
SELECT group_concat(type) FROM pragma_table_info('sample') WHERE name IN ('i','n','at');
-- = TINYINT,NUMERIC(10,2),DATETIME
