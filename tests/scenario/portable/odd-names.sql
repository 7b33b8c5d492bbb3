-- Names with quotes, blanks, keywords, placeholders and other scripts, and names like our own.
-- @only one-cycle
CREATE TABLE "order" ("select" int PRIMARY KEY, "it's ?" text, "a""b`c" int, "back\slash" int, "{d}; --" int,
 "$1 %s" int, "a.b,c" int, "[x]" int);
CREATE TABLE "Заказы 注文" ("κλειδί" int PRIMARY KEY, "שם" int);
CREATE TABLE "it's ""quoted""" ("Mixed Case" int);
CREATE TABLE "new" ("old" int PRIMARY KEY, x_old int, "rowid" int);
INSERT INTO "order" VALUES (1,'?',1,1,1,1,1,1); INSERT INTO "Заказы 注文" VALUES (1,1); INSERT INTO "new" VALUES (1,2,3);
-- @change
UPDATE "order" SET "select"=2, "it's ?"='!'; INSERT INTO "it's ""quoted""" VALUES (1),(1);
DELETE FROM "Заказы 注文"; INSERT INTO "Заказы 注文" VALUES (2,2); UPDATE "it's ""quoted""" SET "Mixed Case"=2;
UPDATE "new" SET "old"=4; INSERT INTO "new" VALUES (5,2,3);
-- @check
