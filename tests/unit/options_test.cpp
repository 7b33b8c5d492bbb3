// The options of a subscription, and the kinds of target that they choose.

#include "apply/subscribe/options.hpp"

#include <gmock/gmock.h>

#include "apply/commands/definition/keys.hpp"

namespace synchpoint::apply {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

SubscribeRequest request_of(Arguments::Values flags) {
  SubscribeRequest request{.source = Address("sqlite:a.db"), .target = Address("sqlite:b.db")};
  read_options({std::move(flags), {}}, request);
  return request;
}

void expect_refusal(const Arguments::Values& flags, const std::string& words) {
  EXPECT_THAT([&] { request_of(flags); }, ThrowsMessage<UsageError>(HasSubstr(words)));
}

TEST(Options, EachHasAFieldOfItsOwn) {
  SubscribeRequest request = request_of({});
  std::set<Option::Field> fields;
  for (const Option& option : all_options()) {
    EXPECT_FALSE(option.is_given(request)) << option.name();
    EXPECT_TRUE(fields.insert(option.field(request)).second) << option.name();
    EXPECT_EQ(option.flag.value_name.empty(), option.type == Option::Type::Switch) << option.name();
  }
}

TEST(Options, ThatAreStoredAreKeysOfADefinitionFile) {
  const auto has_key = [](Part::Kind section, const Option& option) {
    return find_by(keys_of(section), &Key::name, option.name()) != nullptr;
  };
  for (const Option& option : all_options()) {
    EXPECT_EQ(has_key(Part::Kind::Set, option), option.scope == Option::Scope::Set)
        << option.name();
    EXPECT_EQ(has_key(Part::Kind::Member, option), option.is_of_members()) << option.name();
    EXPECT_EQ(has_key(Part::Kind::Rule, option), option.is_of_rules()) << option.name();
  }
}

TEST(Options, GetOneSpelling) {
  const SubscribeRequest request =
      request_of({{"as", {" Replica"}}, {"resolver", {"ADDITIVE: a,b "}}, {"every", {"5"}}});
  EXPECT_EQ(request.kind.as, "replica");
  EXPECT_EQ(request.kind.resolver, "additive:a,b");
  EXPECT_EQ(request.sleep_minutes, 5);
}

TEST(Options, ThatDoNotFitAreRefusedWithTheRemedy) {
  expect_refusal({{"as", {"cdd"}}}, "Did you mean ccd?");
  expect_refusal({{"condensed", {}}}, "--condensed needs --as ccd");
  expect_refusal({{"as", {"copy"}}, {"complete", {}}}, "--complete needs --as ccd");
  expect_refusal({{"as", {"change-aggregate"}}, {"exclude-column", {"a.b"}}}, "none to exclude");
  expect_refusal({{"resolver", {"lastest"}}}, "Did you mean latest?");
  expect_refusal({{"resolver", {"sql:"}}}, "give the query too");
  expect_refusal({{"resolver", {"merge:a"}}}, "takes nothing after its name");
  expect_refusal({{"every", {"-1"}}}, "--every");
}

TEST(Options, MakeABaseAggregateRefreshOnly) {
  EXPECT_TRUE(request_of({{"as", {"base-aggregate"}}}).tables.refresh_only);
  EXPECT_FALSE(request_of({{"as", {"change-aggregate"}}}).tables.refresh_only);
}

// The codes are those of docs/control-tables.md, which earlier releases have stored.
TEST(Kinds, AreFoundByTheirFlagsAndByTheirStoredCodes) {
  const std::vector<std::pair<std::string, TargetKind::Code>> stored{
      {"--as copy", {8, true, true}},
      {"--as point-in-time", {4, true, true}},
      {"--as replica", {7, true, true}},
      {"--as base-aggregate", {5, false, true}},
      {"--as change-aggregate", {6, false, false}},
      {"--as ccd", {3, false, false}},
      {"--as ccd --complete", {3, false, true}},
      {"--as ccd --condensed", {3, true, false}},
      {"--as ccd --complete --condensed", {3, true, true}}};
  for (const auto& [flags, code] : stored) {
    const TargetKind& kind = kind_coded(code);
    EXPECT_EQ(kind.flags(), flags);
    EXPECT_EQ(kind.code().condensed, code.condensed) << flags;
    EXPECT_EQ(kind.code().complete, code.complete) << flags;
    EXPECT_EQ(kind_named(kind.name(), code.condensed, code.complete), &kind) << flags;
  }
  EXPECT_THROW(kind_coded({2}), Failure);
}

TEST(Kinds, PutTheirOwnColumnsWhereTheManualSays) {
  const auto columns = [](const char* kind) {
    const Mapping of_source{{.target_name = "id", .source_name = "id"}};
    return join(kind_named(kind, false, false)->first_mapping(of_source), " ",
                &MappedColumn::target_name);
  };
  EXPECT_EQ(columns("copy"), "id");
  EXPECT_EQ(columns("replica"), "id");
  EXPECT_EQ(columns("point-in-time"), "id ibmsnap_logmarker");
  EXPECT_EQ(columns("ccd"),
            "ibmsnap_commitseq ibmsnap_intentseq ibmsnap_operation ibmsnap_logmarker id");
  EXPECT_EQ(columns("change-aggregate"), "ibmsnap_llogmarker ibmsnap_hlogmarker");
}

TEST(Kinds, ObjectToAUniqueIndexThatWouldRefuseTheirRows) {
  const auto objects = [](const TargetKind& kind, const Strings& index) {
    return kind.objection_to(index, {"id"}).has_value();
  };
  const TargetKind& condensed = *kind_named("ccd", true, true);
  EXPECT_FALSE(objects(plain_copy(), {"mail"}));
  EXPECT_TRUE(objects(condensed, {"mail"}));
  EXPECT_FALSE(objects(condensed, {"mail", "ID"}));
  EXPECT_TRUE(objects(change_history(), {"id"}));
  EXPECT_FALSE(objects(change_history(), {"ibmsnap_commitseq", "ibmsnap_intentseq"}));
  EXPECT_FALSE(objects(*kind_named("base-aggregate", false, false), {"id", "ibmsnap_hlogmarker"}));
}

}  // namespace
}  // namespace synchpoint::apply
