-- The log shows all three as BINARY without its trailing zeros. Some UUIDs are stored reordered.
-- @needs mariadb
-- @only one-cycle refresh
CREATE TABLE host (id uuid PRIMARY KEY, four inet4, six inet6, raw binary(16));
-- @change
INSERT INTO host VALUES ('00000000-0000-0000-0000-000000000000','0.0.0.0','::',''),
 ('ffffffff-ffff-ffff-ffff-ffffffffffff','255.255.255.255','ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff','sixteen bytes ..'),
 ('6ccd780c-baba-1026-9564-5b8c656024db','10.0.0.0','2001:db8::',NULL),
 ('f47ac10b-58cc-4372-a567-0e02b2c30000','192.0.2.32','::ffff:192.0.2.1',NULL),
 ('018f3e5a-7b2c-7d4e-8f60-123456789abc','0.0.0.1','::192.0.2.1',NULL),
 ('1ec9414c-232a-6b00-b3c8-9e6bdeced846',NULL,'1:0:0:2:0:0:0:3',NULL),
 ('12345678-9abc-1def-c000-000000000020',NULL,'1:0:2:3:4:5:6:7',NULL),
 ('00000001-0000-4000-8000-000000000000',NULL,'::1',NULL), ('00000002-0000-1000-8000-000000000000',NULL,'1:0:0:2:3:0:0:4',NULL);
-- @check
UPDATE host SET four='198.51.100.7'; DELETE FROM host WHERE six='2001:db8::';
-- @check
