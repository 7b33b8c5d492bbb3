-- Blobs that pass for text do not settle a column's type. `validate` agrees at each check.
-- @only one-cycle
-- @slow
-- @transactional
CREATE TABLE seal (id UUID NOT NULL PRIMARY KEY, nil UUID);
INSERT INTO seal VALUES (x'415c42', NULL);
-- @ignore postgresql,mariadb seal
-- @change
UPDATE seal SET nil = zeroblob(2);
-- @check
INSERT INTO seal VALUES (x'ff00', x'fe');
-- @check
ALTER TABLE seal ADD mark UUID DEFAULT x'fd';
-- @refreshes all
-- @check
-- @on postgresql
DELETE FROM seal WHERE id = '\xff00';
-- @on mariadb
INSERT INTO seal VALUES (x'99', NULL, NULL);
-- @apply postgresql validate --set main => 3 "missing (id) = (the blob X'FF00')"
-- @apply all validate --set main --repair
-- @apply all validate --set main
-- @apply all refresh --set main
-- @refreshes all
-- @check
-- @on postgresql
SELECT encode(id, 'hex'), encode(nil, 'hex'), encode(mark, 'hex') FROM seal ORDER BY id;
-- = 415c42|0000|fd
-- = ff00|fe|fd
-- @on mariadb
SELECT hex(id), hex(nil), hex(mark) FROM seal ORDER BY id;
-- = 415C42|0000|FD
-- = FF00|FE|FD
