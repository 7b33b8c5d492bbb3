-- An encoding whose characters have other lengths than in UTF-8.
-- @only one-cycle refresh
-- @database ENCODING 'EUC_JP' LOCALE 'C'
CREATE TABLE "注文" ("品名" varchar(3) PRIMARY KEY, memo text);
INSERT INTO "注文" VALUES ('緑茶','表');
-- @change
INSERT INTO "注文" VALUES ('抹茶粉','ソ\'); UPDATE "注文" SET memo='裏' WHERE "品名"='緑茶';
-- @check
