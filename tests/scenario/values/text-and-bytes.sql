-- Text that COPY, SQL or a driver could take for something else.
-- @only one-cycle refresh
CREATE TABLE scrap (id serial PRIMARY KEY, t text, v varchar(20), c char(20), n name, b bytea);
-- @change
INSERT INTO scrap (t,v,c,n,b) SELECT s,s,s,s,convert_to(s,'UTF8') FROM unnest(ARRAY['',' ','NULL',NULL,'\N','\.',
 E'a\tb\nc\r\n',E'\n\\.\n','''"`','\','?','007','1e3','X''41''','😀é',U&'e\0301\FEFF',E'\x01\x1a\x7f','end ']) s;
INSERT INTO scrap (t,b) SELECT repeat('é😀',200000), decode(string_agg(lpad(to_hex(g%256),2,'0'),''),'hex')
 FROM generate_series(0,99999) g;
UPDATE scrap SET id=-id;
-- @check
-- @on sqlite
SELECT DISTINCT typeof(t), typeof(b) FROM scrap WHERE t IS NOT NULL;
-- = text|blob
