#include <gtest/gtest.h>

#include "apply/engines/mariadb/collations.hpp"
#include "common/base/ranges.hpp"
#include "common/engines/mariadb/catalog.hpp"

namespace synchpoint::apply {
namespace {

std::string chosen(const Collations& collations, std::string_view source) {
  return collations.for_source(mariadb::source_type("varchar(9)", source));
}

TEST(Collations, OfMysqlGetTheirNearestLikeOnMariaDb) {
  const Collations target = mariadb_collations();
  EXPECT_EQ(chosen(target, "latin1_swedish_ci"), "latin1_swedish_ci");
  EXPECT_EQ(chosen(target, "utf8mb4_0900_ai_ci"), "utf8mb4_uca1400_nopad_ai_ci");
  EXPECT_EQ(chosen(target, "utf8mb4_de_pb_0900_as_cs"), "utf8mb4_uca1400_german2_nopad_as_cs");
  EXPECT_EQ(chosen(target, "utf8mb4_0900_bin"), "utf8mb4_nopad_bin");
}

TEST(Collations, OfMariaDbGetTheirNearestLikeOnMysql) {
  const Collations target("utf8mb4_0900_bin", [](const std::string& name) {
    return contains(Strings{"utf8mb4_0900_ai_ci", "utf8mb4_0900_as_cs", "utf8mb4_sv_0900_ai_ci"},
                    name);
  });
  EXPECT_EQ(chosen(target, "utf8mb4_uca1400_ai_ci"), "utf8mb4_0900_ai_ci");
  EXPECT_EQ(chosen(target, "latin1_swedish_nopad_ci"), "utf8mb4_sv_0900_ai_ci");
  EXPECT_EQ(chosen(target, "utf8mb4_uca1400_ai_cs"), "utf8mb4_0900_as_cs");
  EXPECT_EQ(chosen(target, "latin1_nopad_bin"), "utf8mb4_0900_bin");
}

}  // namespace
}  // namespace synchpoint::apply
