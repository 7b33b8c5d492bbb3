#include "tests/support/stock.hpp"

namespace harness {

void create_stock(Database& source, const Words& registration) {
  source.run(
      "CREATE TABLE stock (id int PRIMARY KEY, name varchar(20), count int);"
      "INSERT INTO stock VALUES (1, 'a', 10), (2, 'b', 20)");
  register_tables(source, Words{"stock"} + registration);
}

void change_stock(Database& source, Dice& dice) {
  Words statements;
  for (int count = dice.between(1, 4); count > 0; --count) {
    const std::string id = std::to_string(dice.between(1, 12));
    const std::string other = std::to_string(dice.between(1, 12));
    const Words choices = {
        "INSERT INTO stock VALUES (" + id + ", 'n" + other + "', " + other +
            ") ON CONFLICT DO NOTHING",
        "INSERT INTO stock VALUES (" + other + ", NULL, " + id + ") ON CONFLICT DO NOTHING",
        "UPDATE stock SET count = count + 1 WHERE id <= " + id,
        "UPDATE stock SET id = " + other + " WHERE id = " + id +
            " AND NOT EXISTS (SELECT FROM stock WHERE id = " + other + ")",
        "DELETE FROM stock WHERE id = " + id};
    statements.push_back(dice.one_in(60) ? "TRUNCATE stock" : dice.pick(choices));
  }
  source.run(join(statements, "; "));
}

std::string history_of(Database& target, const std::string& columns, const std::string& table) {
  return target.text("SELECT ibmsnap_operation, " + columns + " FROM " + table +
                     " ORDER BY ibmsnap_commitseq, ibmsnap_intentseq");
}

std::string latest_of(Database& target, const std::string& columns, const std::string& table) {
  return target.text("SELECT ibmsnap_operation, " + columns + " FROM " + table + " ORDER BY id");
}

std::string notes_of(Database& target) {
  std::string types;
  for (const Row& row :
       target.run("SELECT note_type FROM " + target.control("history_notes") + " ORDER BY note_id"))
    types += row[0].value_or("");
  return types;
}

void StockTarget::begin(const Words& flags, const Words& registration) {
  create_stock(source, registration);
  require(exits(attempt(flags), 0));
  replicate(source, target);
}

void StockTarget::change(const std::string& sql) {
  source.run(sql);
  replicate(source, target);
}

Result StockTarget::attempt(const Words& flags) {
  return subscribe_command(source, target, Words{"stock"} + kind + flags).run();
}

}  // namespace harness
