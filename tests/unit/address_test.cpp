#include "common/db/address.hpp"

#include <filesystem>

#include "tests/unit/refusal.hpp"

namespace synchpoint {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Hosts, AreTakenOneAtATimeUnderTheSameLabel) {
  const Address address(
      "postgresql://me:a%2Cb@db1:5433,[::1]/shop?target_session_attrs=standby&sslmode=require");
  EXPECT_EQ(address.host_count(), 2U);
  EXPECT_EQ(address.role(), Address::Role::Standby);
  const Address second = address.at_host(1);
  EXPECT_EQ(second.location(), "postgresql://me:a%2Cb@[::1]/shop?sslmode=require");
  EXPECT_EQ(second.label(), address.label());
  EXPECT_EQ(second.at_host(0).host_label(), "db1:5433");
}

TEST(Hosts, MayBeListedInOptions) {
  const Address address("postgresql:///shop?host=a,b,c&port=5433");
  EXPECT_EQ(address.host_count(), 3U);
  EXPECT_EQ(address.role(), Address::Role::Primary);
  EXPECT_EQ(address.at_host(2).location(), "postgresql:///shop?host=c&port=5433");
  EXPECT_EQ(Address("mariadb://me:a,b@db/shop").host_count(), 1U);
  EXPECT_EQ(parse_server_url(Address("mariadb://me@a:1,b:2/shop").at_host(1)).port, "2");
}

TEST(Address, TheSchemeChoosesTheEngineInAnyLetterCase) {
  EXPECT_EQ(Address("postgres://h/db").scheme(), Address::Scheme::Postgresql);
  EXPECT_EQ(Address("PostgreSQL://h/db").scheme(), Address::Scheme::Postgresql);
  EXPECT_EQ(Address("mysql://h/db").scheme(), Address::Scheme::Mariadb);
  EXPECT_EQ(Address("sqlite:a.db").scheme(), Address::Scheme::Sqlite);
  EXPECT_EQ(Address("odbc:DSN=shop").scheme(), Address::Scheme::Odbc);
}

TEST(Address, TheLabelHasAllButThePassword) {
  const KeyValues labels = {
      {"postgresql://u:hush@h:5432/db", "postgresql://u@h:5432/db"},
      {"postgresql://u:hu:sh%40@[::1]:5432,h2/db", "postgresql://u@[::1]:5432,h2/db"},
      {"postgresql://u@h/db?password=hush", "postgresql://u@h/db"},
      {"postgresql://h/db?sslmode=require&%70assword=hush&sslpassword=hush&port=1",
       "postgresql://h/db?sslmode=require&port=1"},
      {"mariadb://u:hush@h/db?PWD=hush", "mariadb://u@h/db"},
      {"odbc:DSN=shop; Pwd = hush ;UID=u", "odbc:DSN=shop;UID=u"},
      {"odbc:PWD={hush;a=}}hush};DSN=shop", "odbc:DSN=shop"},
      {"odbc:DSN=shop;pqopt={password=hush}", "odbc:DSN=shop"},
  };
  for (const auto& [text, label] : labels) {
    EXPECT_EQ(Address(text).label(), label);
    EXPECT_TRUE(Address(text).holds_password()) << text;
    EXPECT_EQ(Address(label).label(), label);
    EXPECT_FALSE(Address(label).holds_password()) << label;
  }
}

TEST(Address, AMistypedOneShowsItsPasswordNeitherInAnErrorNorInItsLabel) {
  for (const char* text :
       {"postgresql://u:hush/hush@h/db", "postgresql://u:hush@hush@h/db", "postgres:/u:hush@h/db",
        "mariadb://u:hush#hush@h/db", "oracle://u:hush@h/db", "u:hush@h/db", "password=hush",
        "postgresql://h/db?password=hush@hush", "postgresql://h/db?password=hush:hush@hush",
        "odbc:DSN=shop;PWD={hush;a=hush", "odbc:DSN=shop;PWD=hush;hush;UID=u"}) {
    std::string shown;
    try {
      shown = Address(text).label();
    } catch (const UsageError& error) {
      shown = error.what();
    }
    EXPECT_THAT(shown, Not(HasSubstr("hush"))) << text;
  }
}

TEST(Address, ASqlitePathBecomesAbsolute) {
  EXPECT_EQ(Address("sqlite:a/../shop.db").location(), std::filesystem::current_path() / "shop.db");
  EXPECT_EQ(Address("sqlite:///srv/shop.db").label(), "sqlite:/srv/shop.db");
  for (const char* text : {"sqlite:", "sqlite::memory:", "sqlite:a.db;NoCreat=0"}) {
    EXPECT_THROW(Address{text}, UsageError) << text;
  }
}

TEST(Address, AUrlsPartsAreDecoded) {
  const ServerUrl url =
      parse_server_url(Address("mariadb://a%20b:p%40+%2F@[::1]:3307/my%2Ddb?ssl&sslca=%2Fca"));
  EXPECT_EQ(url.user, "a b");
  EXPECT_EQ(url.password, "p@+/");
  EXPECT_EQ(url.host, "::1");
  EXPECT_EQ(url.port, "3307");
  EXPECT_EQ(url.database, "my-db");
  EXPECT_EQ(url.options, (KeyValues{{"ssl", "1"}, {"sslca", "/ca"}}));
}

TEST(Address, ASeparatePasswordServesOnlyWhereTheUrlHasNone) {
  EXPECT_EQ(parse_server_url(Address("mariadb://u@h/db", "apart")).password, "apart");
  EXPECT_EQ(parse_server_url(Address("mariadb://u:within@h/db", "apart")).password, "within");
}

TEST(Address, BracesKeepAnOdbcValueTogether) {
  EXPECT_EQ(parse_connection_string(";Driver={A;B=}}C} ; Port = 1;;Empty="),
            (KeyValues{{"Driver", "{A;B=}}C}"}, {"Port", "1"}, {"Empty", ""}}));
}

}  // namespace
}  // namespace synchpoint
