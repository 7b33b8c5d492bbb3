// One run of `subscribe` tells all that stands in its way.

#include "tests/support/harness.hpp"

namespace harness {
namespace {

TEST(Misfits, AreAllNamedAtOnce) {
  Database source;
  Database target(Engine::MariaDb);
  std::string columns;
  for (int number = 0; number < 1100; ++number)
    columns += ", c" + std::to_string(number) + " boolean";
  source.run(
      "CREATE TABLE good (id int PRIMARY KEY); CREATE TABLE held (id int PRIMARY KEY); CREATE "
      "TABLE short (id int PRIMARY KEY, n int); "
      "CREATE TABLE wide (id int PRIMARY KEY" +
      columns + ")");
  target.run(
      "CREATE TABLE held (id int PRIMARY KEY); INSERT INTO held VALUES (1); CREATE TABLE short (id "
      "int PRIMARY KEY)");
  register_tables(source);
  EXPECT_TRUE(exits(subscribe_command(source, target).run(), 2,
                    {"3 reasons", "held holds rows", "table short", "refuses to create wide"}));
  EXPECT_TRUE(exits(subscribe_command(source, target, {"good", "lost", "gone"}).run(), 2,
                    {"lost, nor gone"}));
  EXPECT_EQ(target.tables(), (Words{"held", "short"}));
}

using MissingRights = testing::TestWithParam<Engine>;
INSTANTIATE_TEST_SUITE_P(, MissingRights, testing::Values(Engine::Postgres, Engine::MariaDb),
                         [](const auto& each) { return engine_name(each.param); });

TEST_P(MissingRights, AreAllNamedAtOnce) {
  Database source(GetParam());
  Database target(GetParam());
  const bool is_postgresql = GetParam() == Engine::Postgres;
  const SourceLogins logins(source);
  source.run("CREATE TABLE item (id int PRIMARY KEY)");
  register_tables(source);
  logins.grant_control_tables(source);
  if (is_postgresql)
    source.run("GRANT USAGE ON SCHEMA asn TO " + logins.apply +
               "; GRANT SELECT ON ALL TABLES IN SCHEMA asn TO " + logins.apply);
  source.run("REVOKE DELETE ON " + source.control("prune_set") + " FROM " + logins.apply);
  const std::string writer = target.create_user();
  if (!is_postgresql)
    target.run("GRANT SELECT, INSERT, UPDATE, CREATE ON " + target.name() + ".* TO " + writer);
  const Words lacks{
      "DELETE on " + source.control("prune_set"),
      is_postgresql ? "GRANT CREATE ON DATABASE" : "GRANT DELETE, DROP ON",
      is_postgresql ? "CREATE ON SCHEMA public" : "GRANT ALTER, INDEX, CREATE TEMPORARY TABLES ON"};
  EXPECT_TRUE(
      exits(subscribe_command(source.url(logins.apply), target.url(writer)).run(), 2, lacks));
  source.run("GRANT SELECT ON item TO " + logins.apply);
  const Scratch folder;
  write_file(folder / "set", "format = 1\n[set]\nname = main\n[member]\ntable = item\n");
  EXPECT_TRUE(
      exits(apply_command(target.url(writer), {"define", "--dry-run", "--from", folder / "set",
                                               "--source", source.url(logins.apply)})
                .run(),
            2, lacks));
  EXPECT_EQ(target.tables(), Words{});
}

}  // namespace
}  // namespace harness
