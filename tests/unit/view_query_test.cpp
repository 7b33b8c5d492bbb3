#include "apply/mapping/view_query.hpp"

#include "common/base/sql_words.hpp"
#include "tests/unit/refusal.hpp"

namespace synchpoint::apply {
namespace {

using testing::HasSubstr;

TEST(SqlWords, NameOnlyWhatIsNoLiteralOrComment) {
  for (const char* sql : {"a + Total", "\"total\"", "t.`TOTAL`", "'it''s' || total",
                          R"(E'\'' || total)", "$a$ ' $a$ || total"}) {
    EXPECT_TRUE(mentions(sql, "total")) << sql;
  }
  for (const char* sql : {"subtotal", "'total'", "1 -- total", "/* total */", "$$total$$",
                          R"(E'\' total')", "\"a\"\"total\"", "'open total", "\""}) {
    EXPECT_FALSE(mentions(sql, "total")) << sql;
  }
}

TEST(ViewQueries, AreTakenApart) {
  const ViewQuery query(R"( SELECT o.id, ("from"(o.a, 1) IS DISTINCT FROM 2) AS "x, y"
      FROM ((ONLY sales."Order" o JOIN customer ON ((((o.code)::text = (customer.code)::text) AND ((o.a = 1) OR (o.b = customer.b)))))
        JOIN region r USING (zone)) WHERE (r.id = o.id) ORDER BY o.id;)");
  ASSERT_EQ(query.items.size(), 2);
  EXPECT_EQ(query.items[0].column.value_or(ViewQuery::ColumnName()).name, "id");
  EXPECT_FALSE(query.items[1].column);
  EXPECT_EQ(join(query.tables, " ", [](auto& table) { return table.spelt + "=" + table.alias; }),
            R"(sales."Order"=o customer=customer region=r)");
  EXPECT_EQ(join(query.equalities, " ",
                 [](auto& pair) {
                   return pair.first.table + "." + pair.first.name + "=" + pair.second.table;
                 }),
            "o.code=customer .zone=r r.id=o");
  EXPECT_EQ(query.where, "((r.id = o.id))");
}

TEST(ViewQueries, ThatAreNotPlainSayWhy) {
  for (const auto& [sql, reason] : {std::pair{"WITH a AS (SELECT 1) SELECT 1 FROM a", "WITH"},
                                    {"VALUES (1)", "no plain SELECT"},
                                    {"SELECT a FROM t TABLESAMPLE system (1)", "more than tables"},
                                    {"SELECT j.a FROM (t JOIN u USING (a)) j", "more than tables"},
                                    {"SELECT a FROM t t(a)", "renames"},
                                    {"SELECT a FROM t FOR UPDATE", "FOR"},
                                    {"", "no table"}}) {
    EXPECT_THAT(refusal([text = sql] { return ViewQuery(text); }), HasSubstr(reason)) << sql;
  }
}

}  // namespace
}  // namespace synchpoint::apply
