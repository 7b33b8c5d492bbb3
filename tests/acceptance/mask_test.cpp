// --mask

#include "tests/support/questions.hpp"

namespace harness {
namespace {

constexpr const char* kMaskKey = "a key that is long enough";
const Words kClearValues{"ann@corp",   "bob@corp", "Annabel", "4111-1111",
                         "1984-03-17", "71717171", "secret",  kMaskKey};
const Words kMasks{"--mask", "*.mail=email",      "--mask", "person.card=last-digits",
                   "--mask", "person.born=month", "--mask", "person.n?me=constant:N. N.",
                   "--mask", "person.id=hash",    "--mask", "*.person_id=hash",
                   "--mask", "*.memo=null",       "--mask", "sale.price=constant:1.5"};

Verdict is_free_of_clear_values(const std::string& text) {
  for (const std::string& value : kClearValues) {
    if (text.find(value) != std::string::npos)
      return Verdict(false) << value << " is in: " << text.substr(0, 2000);
  }
  return Verdict(true);
}

void create_people(Database& source) {
  source.run(
      "CREATE TABLE person (id int PRIMARY KEY, mail varchar(30) NOT NULL UNIQUE, name "
      "varchar(20), card varchar(19), born date, town text);"
      "CREATE TABLE sale (n int PRIMARY KEY, person_id int, price decimal(6,2), memo text, FOREIGN "
      "KEY (person_id) REFERENCES person (id));"
      "CREATE TABLE letter (mail text);"
      "INSERT INTO person VALUES (71717171, 'ann@corp.example', 'Annabel', '4111-1111-1111-1234', "
      "'1984-03-17', 'Ely'), (2, 'bob@corp.example', NULL, NULL, NULL, 'Rye');"
      "INSERT INTO sale VALUES (1, 71717171, 9, 'secret'), (2, 2, 8, NULL); INSERT INTO letter "
      "VALUES ('ann@corp.example'), ('bob@corp.example')");
  register_tables(source);
}

struct WithMaskKey {
  // NOLINTBEGIN(concurrency-mt-unsafe)
  WithMaskKey() { setenv("SYNCHPOINT_MASK_KEY", kMaskKey, 1); }
  ~WithMaskKey() { unsetenv("SYNCHPOINT_MASK_KEY"); }
  // NOLINTEND(concurrency-mt-unsafe)
};

// The parameters are the source's engine and the target's.
struct MaskedCopy : testing::TestWithParam<std::tuple<Engine, Engine>>, WithMaskKey {
  Database source{std::get<0>(GetParam())};
  Database target{or_clickhouse(std::get<1>(GetParam()))};
};
INSTANTIATE_TEST_SUITE_P(, MaskedCopy,
                         testing::Values(std::tuple(Engine::Postgres, Engine::Postgres),
                                         std::tuple(Engine::Postgres, Engine::MariaDb),
                                         std::tuple(Engine::MariaDb, Engine::MariaDb),
                                         std::tuple(Engine::MariaDb, Engine::Sqlite),
                                         std::tuple(Engine::Sqlite, Engine::Postgres)),
                         pair_name);

TEST_P(MaskedCopy, IsTheSameFromEveryEngineByRefreshAndByLog) {
  create_people(source);
  subscribe(source, target, Words{"--all"} + kMasks);
  replicate(source, target);
  const auto expect_masked = [&] {
    EXPECT_EQ(
        target.text("SELECT id, mail, name, card, born FROM person WHERE town = 'Ely'"),
        "301456572|03e47485649f73d925ee9ddd@example.invalid|N. N.|****-****-****-1234|1984-03-01");
    EXPECT_EQ(
        target.text("SELECT town, n FROM person JOIN sale ON person_id = id JOIN letter ON "
                    "letter.mail = person.mail WHERE memo IS NULL AND price = 1.5 ORDER BY n"),
        "Ely|1\nRye|2");
    EXPECT_TRUE(exits(validate_command(target).run(), 0));
  };
  const Process capture = capture_command(source, {"run"}).start();
  expect_masked();
  source.run(
      "DELETE FROM sale; DELETE FROM letter; DELETE FROM person WHERE id = 2; UPDATE person SET id "
      "= 2, mail = 'bob@corp.example', town = 'Rye';"
      "INSERT INTO person VALUES (71717171, 'ann@corp.example', 'Annabel', '4111-1111-1111-1234', "
      "'1984-03-17', 'Ely');"
      "INSERT INTO sale VALUES (1, 71717171, 9, 'secret'), (2, 2, 8, NULL); INSERT INTO letter "
      "VALUES ('ann@corp.example'), ('x'); UPDATE letter SET mail = 'bob@corp.example' WHERE mail "
      "= 'x'");
  catch_up(target);
  expect_masked();
}

TEST_P(MaskedCopy, RefusesAColumnThatIsGeneratedFromAMaskedOne) {
  source.run(
      "CREATE TABLE card (id int PRIMARY KEY, mail varchar(30), twice int GENERATED ALWAYS AS (id "
      "* "
      "2) STORED, loud varchar(30) GENERATED ALWAYS AS (upper(mail)) STORED)");
  register_tables(source);
  const Words masked{"card", "--mask", "card.mail=email"};
  EXPECT_TRUE(
      exits(subscribe_command(source, target, masked).run(), 2, {"loud", "made from mail"}));
  subscribe(source, target, masked + Words{"--mask", "card.loud=null"});
}

struct Masks : OneTarget, WithMaskKey {
  Masks() { create_people(source); }
  Result try_subscribe(const Words& words) {
    return subscribe_command(source, target, words).run();
  }
  void mask_all() {
    subscribe(source, target, Words{"--all"} + kMasks);
    replicate(source, target);
  }
  // Closing the file would take the locks of the test's own session with it.
  std::string file() {
    target.disconnect();
    const Path log = target.name() + "-wal";
    return read_file(target.name()) + (exists(log) ? read_file(log) : "");
  }
};

TEST_F(Masks, NoClearValueIsInTheTargetsFileOrInAnyMessage) {
  target.run("CREATE TABLE letter (mail TEXT UNIQUE)");
  subscribe(source, target, Words{"--all"} + kMasks);
  subscribe(
      source, target,
      Words{"--all", "--as", "ccd", "--complete", "--before-images", "--target-prefix", "h_"} +
          kMasks);
  const Words debug{"--log-level", "debug"};
  std::string told = try_replicate(source, target, debug).err;
  source.run(
      "UPDATE person SET card = card || '' , town = 'Hay'; INSERT INTO letter VALUES "
      "('ann@corp.example')");
  const auto tell = [&told](const Result& result, int code) {
    EXPECT_TRUE(exits(result, code, {"@example.invalid"}));
    told += result.out + result.err;
  };
  tell(try_replicate(source, target, debug), 1);
  tell(apply_command(target, {"skip", "--set", "main"}).run(), 0);
  const Process capture = capture_command(source, {"run"}).start();
  target.run("DELETE FROM letter; UPDATE person SET mail = mail || 'x'");
  tell(validate_command(target, debug).run(), 3);

  told += apply_command(target, {"export", "--set", "main"}).must().out;
  EXPECT_TRUE(is_free_of_clear_values(told));
  EXPECT_TRUE(is_free_of_clear_values(file()));
}

TEST_F(Masks, ASnapshotHasThemAndPassesThemOn) {
  const Scratch folder;
  {
    const Process capture = capture_command(source, {"run"}).start();
    apply_program(Words{"snapshot", "--source", source.url(), "--set", "main", "--all", "--to",
                        folder / "files"} +
                  kMasks)
        .must();
  }
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / "files"))
    EXPECT_TRUE(is_free_of_clear_values(entry.is_regular_file() ? read_file(entry) : ""));
  apply_command(target, {"load", "--from", folder / "files"}).must();
  source.run("UPDATE person SET town = 'Hay'");
  replicate(source, target);
  EXPECT_EQ(target.count("person WHERE town = 'Hay' AND mail LIKE '%.invalid'"), 2);
  EXPECT_TRUE(is_free_of_clear_values(file()));
}

TEST_F(Masks, ADefinitionHasThem) {
  mask_all();
  const Scratch folder;
  const std::string definition = apply_command(target, {"export", "--set", "main"}).must().out;
  EXPECT_TRUE(mentions(definition, {"mask = card=last-digits:4", "mask = name=constant:N. N."}));
  write_file(folder / "set", definition);
  apply_command(target, {"define", "--from", folder / "set"}).must();
  replicate(source, target);
  EXPECT_EQ(refresh_count(target), 1);
  Database other(Engine::Sqlite);
  apply_command(other, {"define", "--from", folder / "set"}).must();
  replicate(source, other);
  EXPECT_EQ(other.text("SELECT * FROM person ORDER BY id"),
            target.text("SELECT * FROM person ORDER BY id"));
}

TEST_F(Masks, TheyFollowARenameAndNewColumnsAndTablesWait) {
  mask_all();
  source.run(
      "ALTER TABLE person RENAME mail TO address; ALTER TABLE person ADD mail text; UPDATE person "
      "SET mail = address; CREATE TABLE later AS TABLE letter");
  replicate(source, target);
  EXPECT_EQ(target.count("person WHERE address LIKE '%.invalid'"), 2);
  EXPECT_FALSE(target.has_table("later"));
  subscribe(source, target, {"person", "later", "--mask", "*.mail=email"});
  replicate(source, target);
  EXPECT_EQ(target.count("person JOIN later USING (mail) WHERE address = mail"), 2);
  EXPECT_TRUE(is_free_of_clear_values(file()));
  subscribe(source, target, {"person", "--mask", "person.name=none"});
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT max(name), max(card) FROM person"), "Annabel|****-****-****-1234");
}

TEST_F(Masks, ANewColumnWaitsInATableWithoutMasksToo) {
  subscribe(source, target, {"--all", "--mask", "person.mail=email"});
  replicate(source, target);
  source.run("ALTER TABLE sale ADD mail text; UPDATE sale SET mail = 'cy@corp.example'");
  replicate(source, target);
  subscribe(source, target, {"--all", "--mask", "person.card=null"});
  replicate(source, target);
  EXPECT_FALSE(mentions(file(), {"cy@corp"}));
  EXPECT_TRUE(mentions(apply_command(target, {"status"}).run().out, {"sale.mail waits"}));
  subscribe(source, target, {"sale", "--mask", "*.mail=email"});
  replicate(source, target);
  EXPECT_EQ(target.count("sale WHERE mail LIKE '%.invalid'"), 2);
}

TEST_F(Masks, ALaterTableIsTakenOnlyByItsNameAndWithADecision) {
  mask_all();
  const Scratch folder;
  const auto expect_kept_from_a_new_target = [&] {
    Database other(Engine::Sqlite);
    apply_command(other, {"define", "--from", folder / "set"}).must();
    replicate(source, other);
    EXPECT_FALSE(other.has_table("later"));
  };
  const Command exporting = apply_command(target, {"export", "--set", "main"});
  write_file(folder / "set", exporting.must().out);
  source.run("CREATE TABLE later AS TABLE letter");
  replicate(source, target);
  expect_kept_from_a_new_target();
  EXPECT_TRUE(mentions(exporting.must().out, {R"(exclude = '"public"."later"')"}));

  EXPECT_TRUE(exits(try_subscribe({"--all", "--mask", "person.town=null"}), 0, {"later", "waits"}));
  EXPECT_TRUE(exits(try_subscribe({"later"}), 2, {"--mask 'public.later.mail=email'"}));
  source.run("CREATE VIEW contact AS SELECT mail AS address FROM person");
  for (const Words& view : {Words{"contact"}, Words{"contact", "--refresh-only"}})
    EXPECT_TRUE(exits(try_subscribe(view), 2, {"may show"}));
  subscribe(source, target, {"contact", "--mask", "contact.address=email"});
  subscribe(source, target, {"later", "--mask", "public.later.mail=email"});
  replicate(source, target);
  EXPECT_EQ(target.count("contact JOIN later ON mail = address"), 2);
  EXPECT_TRUE(is_free_of_clear_values(file()));
}

TEST_F(Masks, OnlyTheRuleNoneTakesOneOff) {
  subscribe(source, target, {"--all", "--mask", "person.card=last-digits"});
  replicate(source, target);
  const Scratch folder;
  const std::string definition = apply_command(target, {"export", "--set", "main"}).must().out;
  write_file(folder / "set", definition);
  source.run("ALTER TABLE person RENAME card TO pan; ALTER TABLE person ADD card text");
  replicate(source, target);
  EXPECT_TRUE(exits(apply_command(target, {"define", "--from", folder / "set"}).run(), 2,
                    {"mask = pan=last-digits:4"}));

  const Words remedy{"--mask 'public.person.pan=last-digits:4'"};
  const Words without{"person", "--exclude-column", "person.pan"};
  EXPECT_TRUE(exits(try_subscribe(without + Words{"--column", "number=pan"}), 2, remedy));
  subscribe(source, target, without);
  EXPECT_TRUE(exits(try_subscribe({"person", "--column", "pan=pan"}), 2, remedy));

  source.run("CREATE TABLE moved AS TABLE person");
  apply_command(target, {"unsubscribe", "--set", "main", "person"}).must();
  replicate(source, target);
  EXPECT_FALSE(target.has_table("moved"));
  EXPECT_TRUE(exits(try_subscribe({"person", "--replace"}), 2, remedy));
  EXPECT_FALSE(mentions(file(), {"4111-1111"}));
  target.run("DROP TABLE person");
  subscribe(source, target, {"person", "--mask", "person.*=none"});
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT max(pan) FROM person"), "4111-1111-1111-1234");
  EXPECT_EQ(target.count(target.control("subs_masks")), 0);
}

TEST_F(Masks, AnErrorOfTheSourceQuotesNoValue) {
  subscribe(source, target, {"person", "--mask", "*.card=null", "--where", "card::bigint > 0"});
  const Result result = try_replicate(source, target);
  EXPECT_TRUE(exits(result, 1, {"SQLSTATE 22P02"}));
  EXPECT_FALSE(mentions(result.err + file(), {"4111"}));
}

TEST_F(Masks, AnotherKeyStopsTheSetUnlessAllIsMaskedAnew) {
  mask_all();
  const std::string mails = "SELECT mail FROM person ORDER BY town";
  const std::string before = target.text(mails);
  source.run("UPDATE person SET town = upper(town)");
  capture_once(source);
  const Command once = apply_command(target, {"run", "--once"});
  EXPECT_TRUE(
      exits(once.with_environment("SYNCHPOINT_MASK_KEY", "").run(), 1, {"SYNCHPOINT_MASK_KEY"}));
  const Scratch folder;
  write_file(folder / "conf", "mask-key = another key, as long\n");
  const Words other{"--config", folder / "conf"};
  EXPECT_TRUE(exits(try_replicate(source, target, other), 1, {"another key"}));
  EXPECT_TRUE(exits(try_subscribe(Words{"letter", "--mask", "*.mail=email"} + other), 2,
                    {"different keys"}));
  subscribe(source, target, Words{"--all"} + kMasks + other);
  replicate(source, target, other);
  EXPECT_NE(target.text(mails), before);
  EXPECT_EQ(target.count("person JOIN letter USING (mail)"), 2);
}

TEST_F(Masks, WhatWouldLeakOrMergeRowsIsRefused) {
  source.run(
      "CREATE TABLE derived (id int PRIMARY KEY, mail text, low text GENERATED ALWAYS AS "
      "(lower(mail)) STORED)");
  register_tables(source);
  for (const auto& [words, error] : std::vector<std::pair<Words, std::string>>{
           {{"--all", "--mask", "person.male=email"}, "Did you mean person.mail"},
           {{"--all", "--mask", "mail=email"}, "'*.mail=email'"},
           {{"--all", "--mask", "person.mail=hush"}, "Did you mean hash"},
           {{"--all", "--mask", "person.id=null"}, "is in the key"},
           {{"--all", "--mask", "person.born=email"}, "does not suit"},
           {{"--all", "--mask", "person.born=constant:never"}, "does not suit"},
           {{"--all", "--mask", "sale.price=constant:1.234"}, "does not suit"},
           {{"derived", "--mask", "*.mail=email"}, "low"},
           {{"person", "--mask", "*.mail=email", "--column", "host=substr(mail, 3)"}, "give away"},
           {{"person", "--mask", "*.mail=email", "--already-loaded"}, "would not be masked"},
           {{"person", "--mask", "*.mail=email", "--as", "replica"}, "takes no --mask"}}) {
    EXPECT_TRUE(exits(try_subscribe(words), 2, {error}));
  }
  subscribe(source, target, {"person", "--as", "ccd"});
  EXPECT_TRUE(exits(try_subscribe({"person", "--as", "ccd", "--mask", "*.mail=email"}), 2,
                    {"keeps the rows"}));
}

TEST_F(Masks, TheWholeSchemaKeepsTheConstraintsThatMaskedValuesMeet) {
  source.run(
      "ALTER TABLE person ADD CHECK (mail LIKE '%corp%'), ADD UNIQUE (name); INSERT INTO sale "
      "VALUES (3, 2)");
  Database staging;
  subscribe(source, staging, Words{"--all", "--whole-schema"} + kMasks);
  replicate(source, staging);
  const Process capture = capture_command(source, {"run"}).start();
  catch_up(staging);
  EXPECT_EQ(staging.count("person JOIN sale ON person_id = id"), 3);
  EXPECT_EQ(staging.count("pg_indexes WHERE tablename = 'person' AND indexdef ~ 'UNIQUE.*mail'"),
            1);
  EXPECT_EQ(staging.count("pg_constraint WHERE contype = 'f' AND conrelid = 'sale'::regclass"), 1);
}

}  // namespace
}  // namespace harness
