-- MySQL's JSON can hold decimals, times and bytes in the server's own formats.
-- @needs mysql
-- @only one-cycle refresh
CREATE TABLE paper (id int AUTO_INCREMENT PRIMARY KEY, doc json);
-- @change
INSERT INTO paper (doc) VALUES (JSON_ARRAY(1.5,-0.05,123456.789)), (CAST(2.25 AS JSON)),
 (JSON_OBJECT('d',DATE'2030-01-02','w',TIMESTAMP'2030-01-02 03:04:05.06','t',TIME'-838:59:58.5','z',TIME'00:00:00')),
 (CAST(DATE'0001-01-01' AS JSON)), (JSON_ARRAY(x'00ff',b'101',CAST('' AS BINARY),CAST(REPEAT('b',200) AS BINARY)));
-- @check
-- As text, which is how it travels, a JSON column would take this for a double.
INSERT INTO paper (doc) VALUES (JSON_ARRAY(1.50,12345678901234567890.123456789012345678));
-- @check
