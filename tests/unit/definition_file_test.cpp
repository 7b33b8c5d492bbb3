#include "apply/commands/definition/file.hpp"

#include "tests/support/paths.hpp"
#include "tests/unit/refusal.hpp"

namespace synchpoint::apply {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

struct DefinitionFile : testing::Test {
  ~DefinitionFile() override { std::filesystem::remove(path); }

  Definition read(const std::string& text) const {
    harness::write_file(path, text);
    return read_definition(path);
  }

  const std::string path = testing::TempDir() + harness::unique_name("definition");
};

// This is format 1 as it was first written. Every later release must read it just so.
TEST_F(DefinitionFile, TakesWhatEditorsWrite) {
  const std::string text = to_text(read(
      "\xEF\xBB\xBF; note\r\nFORMAT=1\r\n\r\n [ Set ] # note\r\nName = 'my shop' # note\r\n"
      "\tCOMMIT_COUNT\t=\t\"050\"\r\nactivate = Off ; note\r\nallow expiry = TRUE\r\n"
      "every = 0\r\n[MEMBER]\r\nas = CCD\r\ntable = \"Order Lines\"\xC2\xA0\r\n"
      "where = \"Note\" <> 'a # b'  # note\r\n--column = \"n=1\"\r\n[statement]\r\n"
      "when = Target_After\r\nsql = UPDATE t \r\n# note\r\n   |   SET a = 1 # b\r\n|\r\n| --"));
  EXPECT_EQ(text.substr(text.find("format")),
            "format = 1\n\n[set]\nname = my shop\nactivate = no\ncommit-count = 50\n"
            "allow-expiry = yes\n\n[member]\ntable = '\"Order Lines\"'\nas = ccd\n"
            "where =\n  | \"Note\" <> 'a # b'\ncolumn = n=1\n\n[statement]\nwhen = target-after\n"
            "number = 1\nsql =\n  | UPDATE t\n  |   SET a = 1 # b\n  |\n  | --\n");
}

TEST_F(DefinitionFile, AnySqlComesBackExactlyEvenAfterAnEditorsTidying) {
  const Strings pieces{"",    "a", " ",  "\t", "\n", "\r\n",     "'",      "\"",  " #",
                       " ; ", "|", "\\", "[",  "=",  "\xC2\xA0", "\u201C", "\x01"};
  Definition definition;
  definition.set.add("name", "s");
  for (const std::string& first : pieces) {
    for (const std::string& second : pieces) {
      for (const std::string& sql : {first + "x" + second, "x" + first + second + "y"}) {
        Part& part = definition.statements.emplace_back(Part::Kind::Statement);
        part.add("when", "source-after");
        part.add("sql", sql);
      }
    }
  }
  const auto sql_of = [](const Part& part) { return part.text("sql").value(); };
  const std::string text = to_text(definition);
  for (const std::string& saved : {text, replace_all(text, "\n", " \r\n")}) {
    const Definition again = read(saved);
    ASSERT_EQ(again.statements.size(), definition.statements.size());
    for (size_t index = 0; index < again.statements.size(); ++index)
      EXPECT_EQ(sql_of(again.statements[index]), sql_of(definition.statements[index]));
  }
}

TEST_F(DefinitionFile, AMistakeNamesItsLineAndTheRemedy) {
  for (const auto& [line, remedy] : {std::pair{"wehre = a > 1", "Did you mean where?"},
                                     {"[membr]", "Did you mean member?"},
                                     {"as = cdd", "Did you mean ccd?"},
                                     {"every = 5", "belongs under [set]"},
                                     {"table = b", "already, in line 4"},
                                     {"complete = maybe", "yes or no"},
                                     {"refresh-order = 1,5", "whole number"},
                                     {"where =", "take the line out"},
                                     {"where = flags # 4 = 0", "Put the value in quotes"},
                                     {"AND b = 2", "begin with |"},
                                     {"|| b", "blank after"},
                                     {"column = total", "NAME=EXPRESSION"},
                                     {"target-prefix = 'a", "quotes"},
                                     {"where = name = '\xE9'", "UTF-8"},
                                     {"[rule]", "needs the key match"},
                                     {"[set]", "one [set]"}}) {
    EXPECT_THAT(refusal([&, line = line] {
                  read(std::string("format = 1\n[set]\n[member]\ntable = a\n") + line);
                }),
                AllOf(HasSubstr(", line 5: "), HasSubstr(remedy)))
        << line;
  }
}

TEST_F(DefinitionFile, ALaterFormatIsRefusedBeforeItsKeysAre) {
  EXPECT_THAT(refusal([&] { read("format = 2\n[set]\nnovelty = 1"); }), HasSubstr("a later one"));
  EXPECT_THAT(refusal([&] { read("\n[set]"); }), HasSubstr("line 2: a definition begins with"));
}

TEST_F(DefinitionFile, APasswordIsRefusedAndNotShown) {
  EXPECT_THAT(refusal([&] { read("format = 1\n[set]\nsource = postgresql://u:hush@db1/shop"); }),
              AllOf(HasSubstr("line 3"), HasSubstr(".pgpass"), Not(HasSubstr("hush"))));
}

TEST_F(DefinitionFile, HasLimitsOfSizeAndNesting) {
  const std::string head = "format = 1\n[set]\n[member]\ntable = t\n";
  const auto refusal_of = [&](const std::string& rest) {
    return refusal([&] { read(head + rest); });
  };
  EXPECT_THAT(refusal_of("#" + std::string(size_t{16} << 20, ' ')), HasSubstr("more than 16 MB"));
  EXPECT_THAT(refusal_of("where = " + std::string(1001, '(')), HasSubstr("1000 deep"));
  EXPECT_THAT(refusal_of(join(Strings(10000, "column = a=1"), "\n")), HasSubstr("10000 keys"));
  EXPECT_NO_THROW(read(head + "where = " + std::string(1000, '(') + "1" + std::string(1000, ')')));
}

}  // namespace
}  // namespace synchpoint::apply
