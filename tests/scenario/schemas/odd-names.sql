-- Names with quotes, blanks, keywords, placeholders and other scripts.
CREATE SCHEMA "Sales & Co.";
CREATE TABLE "Sales & Co."."order" ("select" int PRIMARY KEY, "it's ?" text, "a""b`c" int,
 "back\slash" int, "{d}; --" int, "$1 %s" int, "a.b,c" int);
CREATE TABLE "Заказы 注文" ("κλειδί" int PRIMARY KEY, "שם" text);
CREATE TABLE "it's ""quoted""" ("Mixed Case" int);
INSERT INTO "Sales & Co."."order" VALUES (1,'?',1,1,1,1,1); INSERT INTO "Заказы 注文" VALUES (1,'א');
-- @change
UPDATE "Sales & Co."."order" SET "select"=2, "it's ?"='!'; INSERT INTO "it's ""quoted""" VALUES (1),(1);
DELETE FROM "Заказы 注文"; INSERT INTO "Заказы 注文" VALUES (2,'ב'); UPDATE "it's ""quoted""" SET "Mixed Case"=2;
-- @check
