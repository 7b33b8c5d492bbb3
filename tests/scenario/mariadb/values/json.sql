-- MariaDB keeps JSON as written. MySQL logs a binary form, which must read as the server prints it.
-- @slow
-- @only one-cycle refresh
-- @database CHARACTER SET utf8mb4
CREATE TABLE paper (id int AUTO_INCREMENT PRIMARY KEY, doc json);
CREATE TABLE loose (doc json, n int);
-- @change
INSERT INTO paper (doc) VALUES (NULL),('null'),('true'),('false'),('0'),('-1'),('""'),('[]'),('{}'),('1.10'),
 ('[32767,32768,-32768,-32769,65535,65536,2147483647,2147483648,-2147483648,-2147483649,4294967295,4294967296]'),
 ('[9223372036854775807,9223372036854775808,-9223372036854775808,18446744073709551615]'),
 ('[0.1,1.0,-0.0,1e2,1e14,1e15,1e16,123456789012345678.0,1e21,1e-4,1e-5,1.5e-7,1e-15,1e-16,1.7976931348623157e308,5e-324]'),
 ('{"bb":1,  "a":[null,true,{"":{}}], "ab":"x", "é":"😀"}'),
 ('"\" \\ \/ \b \f \n \r \t \u0001 \u001f \u007f \u00e9 \ud83d\ude00 \u2028"'), ('{"a\"\n":"it''s"}'),
 (CONCAT(REPEAT('[',30),'1',REPEAT(']',30))), (CONCAT('["',REPEAT('s',127),'","',REPEAT('m',128),'","',REPEAT('l',16384),'"]'));
-- Past 64 kB the offsets take four bytes, and 32-bit integers lie in their place.
INSERT INTO paper (doc) VALUES (CONCAT('[',REPEAT('1,-70000,70000,true,null,2.5,"s",',3000),'{"small":[1]}]')),
 (CONCAT('{"pad":"',REPEAT('p',70000),'","i":-2147483648,"s":-1,"t":false,"g":4294967296}'));
INSERT INTO paper (doc) VALUES (JSON_ARRAY(CAST(1 AS UNSIGNED),CAST(65535 AS UNSIGNED),CAST(4294967295 AS UNSIGNED))),
 (JSON_ARRAY(REPEAT('p',70000),CAST(65535 AS UNSIGNED),CAST(4294967295 AS UNSIGNED)));
INSERT INTO loose VALUES ('{"a": 1}',1),('{"a": 1}',1),('[1.0]',2),('[1]',2);
-- @check
UPDATE paper SET doc=JSON_REMOVE(JSON_REPLACE(doc,'$.ab',''),'$.bb') WHERE id=14;
DELETE FROM loose WHERE n=1 LIMIT 1; DELETE FROM loose WHERE CAST(doc AS CHAR)='[1]';
-- @check
