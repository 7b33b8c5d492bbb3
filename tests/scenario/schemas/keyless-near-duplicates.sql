-- Rows that an engine's own equality cannot tell apart, and types that have none.
CREATE TABLE note (word text, amount numeric, ratio float8, spot point, raw bytea, page xml);
INSERT INTO note SELECT word, amount, 0.1, '(1,2)', '\x00', '<a/>'
 FROM unnest(ARRAY['a','A','a ','',NULL]) word, unnest(ARRAY[1.0,1.00]) amount, generate_series(1,2);
-- @change
DELETE FROM note WHERE word='A' AND amount::text='1.00';
UPDATE note SET ratio=0.2 WHERE ctid=(SELECT max(ctid) FROM note WHERE word='a ');
DELETE FROM note WHERE ctid=(SELECT min(ctid) FROM note WHERE word IS NULL);
INSERT INTO note SELECT * FROM note WHERE word='';
DELETE FROM note WHERE ctid=(SELECT max(ctid) FROM note WHERE word='');
-- @check
SELECT count(*) FROM note;
-- = 20
