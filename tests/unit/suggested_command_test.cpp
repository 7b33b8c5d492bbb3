#include "common/base/suggested_command.hpp"

#include <gtest/gtest.h>

namespace synchpoint {
namespace {

TEST(SuggestedCommand, GetsTheFlagsThatItNeeds) {
  note_invocation(
      {"synchpoint-apply",
       {{"refresh", {{"target", "set"}, true}}, {"run", {{"target", "set", "qualifier"}}}},
       {{"target", "sqlite:my copy.db"}, {"qualifier", "night"}}});
  note_set("shop", "sqlite:a.db");
  note_set("shop 2", "sqlite:b.db");
  for (const auto& [message, whole] : std::vector<std::pair<std::string, std::string>>{
           {"set shop 2: run 'synchpoint-apply refresh', or 'synchpoint-apply run --once'.",
            "set shop 2: run 'synchpoint-apply refresh --set 'shop 2' --target 'sqlite:my "
            "copy.db'', or 'synchpoint-apply run --once --qualifier night --target 'sqlite:my "
            "copy.db''."},
           {R"(Run: synchpoint-apply refresh --set 'it'\''s')",
            R"(Run: synchpoint-apply refresh --set 'it'\''s' --target 'sqlite:my copy.db')"},
           {R"(set shop: 'synchpoint-capture register '"T"'' mends it)",
            R"(set shop: 'synchpoint-capture register '"T"' --source sqlite:a.db' mends it)"}}) {
    EXPECT_EQ(with_whole_commands(message), whole);
    EXPECT_EQ(with_whole_commands(whole), whole);
  }
  for (const char* left :
       {"'synchpoint-apply run --help'", "the value 'synchpoint-'", "synchpoint-apply run"})
    EXPECT_EQ(with_whole_commands(left), left);
  note_invocation({});
}

}  // namespace
}  // namespace synchpoint
