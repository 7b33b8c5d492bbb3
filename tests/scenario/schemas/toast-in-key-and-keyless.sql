-- Values stored out of line, as the key itself and in a table with no key.
CREATE TABLE scroll (n int, body text, image bytea);
ALTER TABLE scroll ALTER body SET STORAGE EXTERNAL, ALTER image SET STORAGE EXTERNAL;
INSERT INTO scroll SELECT 1, repeat('x',9000) || g, repeat('y',9000)::bytea FROM generate_series(1,3) g;
CREATE TABLE link (url varchar(700) PRIMARY KEY, hits int, page jsonb) WITH (toast_tuple_target = 128);
ALTER TABLE link ALTER url SET STORAGE EXTERNAL, ALTER page SET STORAGE EXTERNAL;
INSERT INTO link SELECT repeat('é',690) || g, 0, to_jsonb(repeat('z',9000)) FROM generate_series(1,2) g;
-- @change
UPDATE scroll SET n=2 WHERE body LIKE '%2'; UPDATE link SET hits=1;
DELETE FROM scroll WHERE body LIKE '%3'; DELETE FROM link WHERE url LIKE '%1';
-- @check
