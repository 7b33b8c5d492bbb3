// The Django project in django/ moves from MariaDB to PostgreSQL, and back.

#include "tests/support/harness.hpp"

namespace harness {
namespace {

Command app(Database& database, const Words& words) {
  return Command{
      Words{"/usr/bin/python3", "-B", source_folder() / "tests/acceptance/django/app.py"} + words}
      .with_environment("DATABASE_URL", database.url());
}

void create_first_tables(Database& database) {
  app(database, {"migrate", "sessions"}).must();
  app(database, {"migrate", "library", "0001"}).must();
}

enum class Tables { MadeByApply, MadeByDjango };

struct Django : testing::TestWithParam<Tables> {
  Database old{Engine::MariaDb, "CHARACTER SET utf8mb4"};
  Database fresh;
};
INSTANTIATE_TEST_SUITE_P(, Django, testing::Values(Tables::MadeByApply, Tables::MadeByDjango),
                         [](const auto& each) {
                           return each.param == Tables::MadeByApply ? "made_by_apply"
                                                                    : "made_by_django";
                         });
SLOW_SUITE(Django);

TEST_P(Django, MovesWhileItWritesAndMigratesAndFallsBackWithNothingLost) {
  create_first_tables(old);
  Process server = app(old, {"serve"}).start();
  ASSERT_TRUE(eventually([&] { return old.count("library_loan") > 20; }));
  register_tables(old);
  if (GetParam() == Tables::MadeByDjango) {
    create_first_tables(fresh);
    subscribe(old, fresh, {"--all", "--whole-schema", "--replace"});
  } else {
    subscribe(old, fresh,
              {"--all", "--whole-schema", "--column-type", "library_loan.token=uuid",
               "--column-type", "library_loan.lent=timestamptz"});
  }
  Process capture = capture_command(old, {"run"}).start();
  Process apply = apply_command(fresh, {"run"}).start();
  catch_up(fresh);

  Process cutover = cutover_command(fresh, {"--way-back", "--quiet", "2"}).start();
  app(old, {"migrate", "library", "0002"}).must();
  ASSERT_TRUE(eventually([&] { return fresh.has_table("library_review"); }));
  ASSERT_TRUE(cutover.running());
  ASSERT_TRUE(exits(server.stop(), 0));
  ASSERT_TRUE(exits(cutover.wait(), 0));
  EXPECT_EQ(app(fresh, {"show"}).must().out, app(old, {"show"}).must().out);
  EXPECT_TRUE(exits(apply.stop(), 0));
  EXPECT_TRUE(exits(capture.stop(), 0));
  capture_command(old, {"uninstall"}).must();

  app(fresh, {"work", "ann"}).must();
  const Process capture_back = capture_command(fresh, {"run"}).start();
  const Process apply_back = apply_command(old, {"run"}).start();
  app(fresh, {"migrate"}).must();
  app(fresh, {"work", "bob"}).must();

  cutover_command(old).must();
  EXPECT_EQ(app(old, {"show"}).must().out, app(fresh, {"show"}).must().out);
  EXPECT_TRUE(mentions(app(old, {"migrate"}).must().out, {"No migrations to apply"}));
  app(old, {"work", "cy"}).must();
}

}  // namespace
}  // namespace harness
