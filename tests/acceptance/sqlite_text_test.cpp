// SQLite keeps a table's definition as it was typed, and Apply has to read that text.

#include "tests/support/harness.hpp"

namespace harness {
namespace {

TEST(SqliteText, FinishFindsConstraintsAmongCommentsAndEveryKindOfQuote) {
  Database source(Engine::Sqlite);
  Database target(Engine::Sqlite);
  source.run(R"sql(
    CREATE TABLE [pet (old)] (  -- it's the first, (and only) table
      id INTEGER PRIMARY KEY,
      [owner's age] INT /* years, or ) */ CHECK ([owner's age] > 0),
      `a,b` TEXT CHECK (`a,b` <> '-- no, ''(''' -- nor this, )
                        AND "a,b" <> '/*'));
    INSERT INTO [pet (old)] VALUES (1, 30, 'x'))sql");
  subscribe(source, target, {"--all", "--refresh-only"});
  apply_command(target, {"run", "--once"}).must();
  const Command finish = apply_command(target, {"finish", "--set", "main"});
  finish.must();

  EXPECT_TRUE(same_tables(source, target));
  const std::string insert = "INSERT INTO [pet (old)] VALUES (2, ";
  EXPECT_THROW(target.run(insert + "0, 'y')"), SqlError);
  EXPECT_THROW(target.run(insert + "1, '-- no, ''(''')"), SqlError);
  EXPECT_THROW(target.run(insert + "1, '/*')"), SqlError);
  target.run(insert + "1, 'y')");
  EXPECT_TRUE(exits(finish.run(), 0, {" 0 added"}));
}

}  // namespace
}  // namespace harness
