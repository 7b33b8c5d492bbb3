-- MySQL 9's VECTOR travels as its bytes. Before that version the column is a blob.
-- @needs mysql
-- @ignore all embedding
SET @type = IF(version() >= '9', 'vector(3)', 'blob');
SET @create = concat('CREATE TABLE embedding (id int PRIMARY KEY, v ', @type, ', label varchar(9) CHARACTER SET latin1)');
PREPARE creation FROM @create; EXECUTE creation;
INSERT INTO embedding VALUES (1, X'0000803F0000004000004040', 'é');
-- @change
INSERT INTO embedding VALUES (2, X'0000803F', 'ü'), (3, NULL, NULL); UPDATE embedding SET v = X'00000040' WHERE id = 1;
-- @check
-- @on mariadb,sqlite
SELECT id, hex(v), label FROM embedding WHERE id < 3 ORDER BY id;
-- = 1|00000040|é
-- = 2|0000803F|ü
