// `export` and `define`: a set's definition as a file.

#include "tests/support/harness.hpp"
#include "tests/support/replicas.hpp"
#include "tests/support/stock.hpp"

namespace harness {
namespace {

std::string exported(const Url& target) {
  return apply_command(target, {"export", "--set", "main"}).must().out;
}

// The command for a file with this text.
Command define_command(const Scratch& folder, const Url& target, const std::string& text,
                       const Words& flags = {}) {
  write_file(folder / "main.set", text);
  return apply_command(target, Words{"define", "--from", folder / "main.set"} + flags);
}

// Its next line is the sixth.
std::string head(const Database& source) {
  return "format = 1\n[set]\nname = main\nsource = " + source.url() + "\n\n";
}

void subscribe_every_kind(Database& source, Database& target) {
  source.run(
      R"(CREATE SCHEMA sales; CREATE TABLE sales."Order Lines" ("Id" int PRIMARY KEY, note text);
         INSERT INTO sales."Order Lines" VALUES (1, 'a # b'), (2, NULL);
         CREATE TABLE sales.draft (id int PRIMARY KEY); CREATE TABLE rates (rate int);
         CREATE TABLE east (id int PRIMARY KEY); CREATE TABLE west (id int PRIMARY KEY);
         CREATE TABLE till (id int PRIMARY KEY, cash int); INSERT INTO till VALUES (1, 5);
         INSERT INTO east VALUES (1); INSERT INTO west VALUES (1))");
  create_stock(source, {"--before-images"});
  source.run("CREATE VIEW plenty AS SELECT id, count FROM stock WHERE count > 15");
  register_tables(source, {"--match", "sales.*", "east", "west", "till", "--before-images"});
  for (const Words& words : std::vector<Words>{
           {"stock", "--every", "5", "--on-event", "close", "--allow-expiry", "--coerce-values"},
           {"stock", "--into", "\"By Name\"", "--key", "name,count", "--exclude-column", "stock.id",
            "--column", "twice=count * 2", "--column", "count=count + 1", "--where",
            "count > 0 -- it's \"so\"\r\n  AND name <> ' #'"},
           {"stock", "--target-prefix", "at_", "--as", "point-in-time", "--refresh-order", "2"},
           {"stock", "--into", "history", "--as", "ccd", "--uow-columns", "--before-images"},
           {"stock", "--into", "latest", "--as", "ccd", "--complete", "--condensed"},
           {"stock", "--into", "archive", "--changes-where", "ibmsnap_operation <> 'D'"},
           {"stock", "--into", "totals", "--as", "base-aggregate", "--group-by", "name", "--column",
            "total=sum(count)"},
           {"stock", "--into", "moves", "--as", "change-aggregate", "--group-by",
            "large,ibmsnap_operation", "--column", "large=count >= 20", "--column", "n=count(*)"},
           {"east", "--into", "shops", "--column", "shop=1", "--target-where", "shop = 1"},
           {"west", "--into", "shops", "--column", "shop=2", "--target-where", "shop = 2"},
           {"till", "--as", "replica", "--resolver", "additive:cash"},
           {"rates", "--refresh-only"},
           {"plenty"},
           {"--match", "sales.*", "--exclude", "draft", "--lowercase-names"}})
    subscribe(source, target, words);
  target.run(
      "UPDATE ibmsnap_subs_set SET commit_count = 100, max_synch_minutes = 7, recopy_seconds = 30, "
      "validate_minutes = 1440, auto_repair = 'Y', expiry_minutes = 600, activate = 0 WHERE "
      "whos_on_first = 'S'; INSERT INTO ibmsnap_subs_stmts (set_name, before_or_after, "
      "stmt_number, sql_stmt, accept_sqlstates) VALUES ('main', 'A', 10, 'UPDATE rates\n\n  SET "
      "rate = 1 ', '42P01'), ('main', 'S', 1, 'SELECT 1', NULL)");
}

struct DefinitionOnEngine : EveryTarget {
  Scratch folder;
};
ON_ANY_ENGINE(DefinitionOnEngine);

PARAMETER_MATTERS(DefinitionOnEngine, EveryKindOfMemberComesBackFromItsFile, mariadb);
SLOW(DefinitionOnEngine, EveryKindOfMemberComesBackFromItsFile);
TEST_P(DefinitionOnEngine, EveryKindOfMemberComesBackFromItsFile) {
  Database first(Engine::Sqlite);
  subscribe_every_kind(source, first);
  const std::string file = exported(first);
  const std::string settings =
      "every = 5\non-event = close\ncommit-count = 100\nmax-synch-minutes = 7\n"
      "recopy-seconds = 30\nvalidate-minutes = 1440\nauto-repair = yes\n"
      "expiry-minutes = 600\nallow-expiry = yes\ncoerce-values = yes\n";
  EXPECT_TRUE(mentions(
      file, {settings, "key = count,name\nexclude-column = id\ncolumn = count=count + 1\n",
             "column = twice=count * 2\n", "as = ccd\nuow-columns = yes\nbefore-images = yes\n",
             "resolver = additive:cash\n",
             "[rule]\nmatch = sales.*\nexclude = draft\nlowercase-names = yes\n"}));
  define_command(folder, target, file).must();
  EXPECT_EQ(exported(target), file);
  for (const std::string& rows :
       Words{"target_table, member_number, target_name, expression, is_key, before_image FROM ",
             "target_table, member_number, predicates, key_origin, before_images FROM "}) {
    const char* table = rows.find("is_key") != std::string::npos ? "subs_cols" : "subs_membr";
    const auto sorted = [&](Database& database) {
      Rows all = database.run("SELECT " + rows + database.control(table));
      std::sort(all.begin(), all.end());
      return all;
    };
    EXPECT_EQ(sorted(target), sorted(first));
  }
  // Under other spellings each member is planned, and found to be as it is.
  std::string respelt = file;
  for (size_t at = 0; (at = respelt.find("table = public.", at)) != std::string::npos;)
    respelt.replace(at, 15, "table = ");
  for (const std::string& same : {file, respelt})
    EXPECT_EQ(define_command(folder, target, same).must().out, "set main: nothing to change\n");

  std::string active = file;
  active.erase(active.find("activate = no\n"), 14);
  define_command(folder, target, active).must();
  exchange(source, target);
  EXPECT_TRUE(same_rows(source, target, "stock"));
  EXPECT_TRUE(same_rows(source, target, "till"));
  EXPECT_EQ(target.text("SELECT id, shop FROM shops ORDER BY shop"), "1|1\n1|2");
  EXPECT_EQ(exported(target), active);
}

TEST_P(DefinitionOnEngine, WhatTheFileNoLongerSaysGoesBackToItsDefault) {
  create_stock(source, {"--before-images"});
  const std::string plain = "[member]\ntable = public.stock\n";
  define_command(folder, target,
                 head(source) + "qualifier = night\ncommit-count = 3\n" + plain +
                     "where = id > 1\nkey = count\nexclude-column = name\ncolumn = id=id + 100\n"
                     "column = origin='web'\nrefresh-order = 1\n"
                     "[statement]\nwhen = target-after\nsql = DELETE FROM stock WHERE id = 0\n")
      .must();
  replicate(source, target, {"--qualifier", "night"});
  EXPECT_EQ(target.text("SELECT * FROM stock"), "102|20|web");
  EXPECT_TRUE(exits(define_command(folder, target, head(source) + plain).run(), 0,
                    {"(to be refreshed)", "- where = id > 1", "remove the statement"}));
  source.run("UPDATE stock SET count = 10");
  replicate(source, target);
  EXPECT_TRUE(same_rows(source, target, "stock"));
  const std::string file = exported(target);
  EXPECT_EQ(file.substr(file.find("source = ")), "source = " + source.url() + "\n\n" + plain);
  EXPECT_EQ(source.text("SELECT apply_qual FROM asn.ibmsnap_prune_set"), "default");
}

struct Definitions : OneTarget {
  Definitions() { create_stock(source, {"--before-images"}); }

  Result define(const std::string& sections, const Words& flags = {}) {
    return define_command(folder, target, head(source) + sections, flags).run();
  }
  void put_in_force(const std::string& sections) {
    require(exits(define(sections), 0));
    replicate(source, target);
  }

  Scratch folder;
  const std::string copy = "[member]\ntable = stock\n";
  const std::string history = copy + "into = history\nas = ccd\n";
};

TEST_F(Definitions, ADryRunTellsWhatWouldBeRefreshedAndChangesNothing) {
  EXPECT_TRUE(exits(define(copy, {"--dry-run"}), 0,
                    {"create the set", "add public.stock -> stock (new table; to be refreshed)"}));
  EXPECT_TRUE(std::filesystem::is_empty(Path(target.name()).parent_path()));
  target.run(
      "PRAGMA journal_mode = DELETE; CREATE TABLE stock (id int PRIMARY KEY, name text, count "
      "int)");
  target.disconnect();
  const std::string bytes = read_file(target.name());
  EXPECT_TRUE(exits(define(copy, {"--dry-run"}), 0, {"existing table"}));
  EXPECT_EQ(read_file(target.name()), bytes);
  EXPECT_EQ(source.count("asn.ibmsnap_prune_set"), 0);

  put_in_force(copy + history + copy + "into = spare\n" + copy + "into = gone\n");
  const std::string before = exported(target);
  const std::string edited = "every = 5\n" + copy + "where = id > 1\n" + history +
                             "where = id > 1\n" + copy + "into = spare\nrefresh-order = 1\n";
  const std::string steps =
      "set main: change the set\n  + every = 5\n"
      "set main: remove public.stock -> gone (the table stays)\n"
      "set main: change public.stock -> stock (to be refreshed)\n  + where = id > 1\n"
      "set main: change public.stock -> history (no refresh)\n  + where = id > 1\n"
      "set main: change public.stock -> spare (no refresh)\n  + refresh-order = 1\n";
  EXPECT_EQ(define(edited, {"--dry-run"}).out,
            steps + "This was a dry run: nothing has changed.\n");
  EXPECT_EQ(exported(target), before);
  EXPECT_EQ(define(edited).out, steps);
  EXPECT_EQ(target.text("SELECT target_table FROM ibmsnap_subs_membr WHERE member_state = 'N'"),
            "stock");
  EXPECT_TRUE(same_rows(source, target, "stock", {"gone"}));
  EXPECT_EQ(source.count("asn.ibmsnap_pruncntl"), 3);
}

TEST_F(Definitions, OneMistakeAnywhereLeavesAllAsItWas) {
  EXPECT_TRUE(exits(define(copy + "[member]\ntable = stok\n"), 2, {"line 8", "public.stock?"}));
  EXPECT_TRUE(std::filesystem::is_empty(Path(target.name()).parent_path()));
  put_in_force(copy);
  target.run(
      "CREATE TABLE mine (id int PRIMARY KEY, name text, count int); INSERT INTO mine (id) VALUES "
      "(7)");
  const std::string before = exported(target);
  const Words tables = target.tables();
  for (const auto& [mistake, cause] : {std::pair{"where = nope > 1", "nope"},
                                       {"exclude-column = nmae", "Did you mean name?"},
                                       {"into = mine", "--replace"},
                                       {"into = history", "in line 7 already"},
                                       {"into = x\ntarget-where = nope = 1", "nope"}}) {
    EXPECT_TRUE(exits(define("every = 5\n" + history + copy + mistake), 2, {cause}));
    EXPECT_EQ(exported(target), before);
    EXPECT_EQ(target.tables(), tables);
  }
  EXPECT_TRUE(exits(define(""), 2, {"unsubscribe"}));
  EXPECT_TRUE(
      exits(apply_command(target, {"export", "--set", "main", "--to", target.name()}).run(), 2));
  EXPECT_EQ(exported(target), before);
}

SLOW(Definitions, AHistoryOrAReplicaGoesOnlyOnTheUsersWord);
TEST_F(Definitions, AHistoryOrAReplicaGoesOnlyOnTheUsersWord) {
  const std::string replica = copy + "into = till\nas = replica\n";
  put_in_force(copy + history + replica);
  target.run("UPDATE till SET count = 11 WHERE id = 1");
  EXPECT_TRUE(exits(define(copy), 2, {"history, till", "--accept-gap"}));
  EXPECT_TRUE(exits(define(copy, {"--accept-gap"}), 2, {"changes that the master has not got"}));
  converge(source, {&target});
  EXPECT_TRUE(exits(define(copy, {"--accept-gap"}), 0));
  source.run("DELETE FROM stock WHERE id = 2");
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT * FROM stock"), "1|a|11");
  EXPECT_EQ(history_of(target, "id, count", "history"), "U|1|11");
  EXPECT_EQ(target.count("till"), 2);
  EXPECT_EQ(notes_of(target), "G");
}

SLOW(Definitions, AReplicaThatTakesThePlaceOfTheOnlyOneUploadsItsFirstChange);
TEST_F(Definitions, AReplicaThatTakesThePlaceOfTheOnlyOneUploadsItsFirstChange) {
  put_in_force(copy + "into = till\nas = replica\n");
  for (int round = 0; round < 3; ++round) {
    target.run("UPDATE till SET count = count + 1");
    converge(source, {&target});
  }
  require(exits(define(copy + "into = kiosk\nas = replica\n", {"--accept-gap"}), 0));
  converge(source, {&target});
  target.run("UPDATE kiosk SET count = 77 WHERE id = 1");
  converge(source, {&target});
  EXPECT_EQ(source.number("SELECT count FROM stock WHERE id = 1"), 77);
}

TEST_F(Definitions, ThePlanTellsOfDeletedRowsAndOfSetsThatWouldStop) {
  const std::string stage = copy + "into = stage\nas = ccd\ncomplete = yes\ncondensed = yes\n";
  put_in_force(copy + stage);
  EXPECT_TRUE(exits(define(copy + "exclude-column = name\n" + stage, {"--dry-run"}), 0,
                    {"the column name stays"}));
  const Database branch(Engine::Sqlite);
  subscribe(target, branch, {"stage"}, "branch");
  EXPECT_TRUE(exits(define(copy, {"--dry-run"}), 2, {"set branch reads it", "--accept-gap"}));
  EXPECT_TRUE(exits(define(copy + "into = stage\nas = ccd\ncondensed = yes\n",
                           {"--dry-run", "--replace", "--accept-gap"}),
                    0, {"rows are deleted"}));
}

TEST(DefinitionOnMariadb, ARefusalLeavesNoAlteredTableTakenForLoaded) {
  Database source;
  Database target(Engine::MariaDb);
  const Scratch folder;
  create_stock(source, {"--before-images"});
  const std::string copy = head(source) + "[member]\ntable = stock\n";
  define_command(folder, target, copy).must();
  replicate(source, target);
  const std::string retyped = copy + "column = name=length(name) > 0\n";
  EXPECT_TRUE(
      exits(define_command(folder, target,
                           retyped + "[member]\ntable = stock\ninto = x\ntarget-where = nope = 1")
                .run(),
            2, {"nope"}));
  replicate(source, target);
  EXPECT_TRUE(same_rows(source, target, "stock"));
}

TEST_F(Definitions, AMemberOfAnotherKindIsMadeAnewEvenAcrossACrash) {
  put_in_force(copy + "refresh-only = yes\n");
  EXPECT_TRUE(exits(define(copy), 2, {"stock holds rows"}));
  EXPECT_TRUE(exits(define(copy, {"--already-loaded"}), 2, {"made anew", "--replace"}));
  const Command command = define_command(folder, target, head(source) + copy, {"--replace"});
  EXPECT_EQ(command.with_fault("define-after-removal:kill").run().code, kKilled);
  command.must();
  source.run("UPDATE stock SET count = 0");
  replicate(source, target);
  EXPECT_TRUE(same_rows(source, target, "stock"));
  EXPECT_EQ(target.text("SELECT refresh_only FROM ibmsnap_subs_membr"), "N");
}

TEST_F(Definitions, ARuleStandsForItsTablesNowAndLater) {
  const std::string rule = "[rule]\nmatch = st*\nwhere = id > 1\n";
  put_in_force(rule);
  source.run("CREATE TABLE store (id int PRIMARY KEY); INSERT INTO store VALUES (1), (2)");
  register_tables(source, {"store"});
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT stock.id, store.id FROM stock, store"), "2|2");
  EXPECT_EQ(define(rule).out, "set main: nothing to change\n");
  put_in_force("[rule]\nmatch = st*\nexclude = store\n");
  EXPECT_TRUE(same_rows(source, target, "stock"));
  EXPECT_EQ(target.text("SELECT target_table FROM ibmsnap_subs_membr"), "stock");
}

TEST_F(Definitions, AFileOutlastsChangesToTheSourcesColumns) {
  const std::string sections = copy + "exclude-column = name\n" + history;
  put_in_force(sections);
  source.run("ALTER TABLE stock DROP name; ALTER TABLE stock RENAME count TO amount");
  source.run("ALTER TABLE stock ADD note text; UPDATE stock SET note = 'n'");
  replicate(source, target);
  EXPECT_EQ(define(sections).out, "set main: nothing to change\n");
}

TEST_F(Definitions, AnotherEnvironmentNamesItsOwnSourceAndSet) {
  Database other(Engine::MariaDb);
  create_stock(other);
  target.run(
      "CREATE TABLE stock (id int PRIMARY KEY, name text, count int);"
      "INSERT INTO stock VALUES (1, 'a', 10), (2, 'b', 20)");
  const std::string sections = copy + copy + "into = fresh\n";
  EXPECT_TRUE(
      exits(define(sections, {"--source", other.url(), "--set", "test", "--already-loaded"}), 0,
            {"set test: add stock -> stock (existing table; to be verified)"}));
  replicate(other, target);
  other.run("UPDATE stock SET count = 0");
  replicate(other, target);
  EXPECT_TRUE(same_rows(other, target, "stock"));
  EXPECT_TRUE(same_rows(other, target, "stock", {"fresh"}));
  EXPECT_TRUE(exits(define(sections, {"--set", "test"}), 2, {"reads another source"}));
}

}  // namespace
}  // namespace harness
