// A set's definition, and the file that holds it. docs/subscribing.md describes the format.
#pragma once

#include <optional>

#include "common/base/text.hpp"
#include "common/cli/settings_file.hpp"

namespace synchpoint::apply {

// The values of `when`, and the letters that ibmsnap_subs_stmts has for them.
inline Strings moment_names() {
  return {"source-before", "target-before", "target-after", "source-after"};
}
constexpr std::string_view kMomentCodes = "SBAF";

// A section whose keys are known, and whose values are spelt in one way: a switch is "yes" or "no".
class Part {
 public:
  enum class Kind { Set, Member, Rule, Statement };

  explicit Part(Kind kind, int line = 0) : kind_(kind), line_(line) {}

  Kind kind() const { return kind_; }
  int line() const { return line_; }
  // Those that differ from their defaults.
  const std::vector<Setting>& settings() const { return settings_; }

  void add(const std::string& key, const std::optional<std::string>& value);
  void add_switch(const std::string& key, bool is_on) { add(key, is_on ? "yes" : "no"); }
  void add_number(const std::string& key, std::optional<int64_t> number);
  void erase(const std::string& key);

  // These fall back on the default.
  std::optional<std::string> text(const std::string& key) const;
  std::optional<int64_t> number(const std::string& key) const;
  bool is_on(const std::string& key) const { return text(key) == "yes"; }
  Strings all(const std::string& key) const;

  // Each setting as a file has it, in the order of the keys.
  Strings lines() const;
  // The same for two parts that differ only in their order.
  std::string signature() const;

 private:
  Kind kind_;
  int line_;
  std::vector<Setting> settings_;
};

struct Definition {
  Part set{Part::Kind::Set};
  std::vector<Part> members;
  std::vector<Part> rules;
  std::vector<Part> statements;
  std::string path;  // if it was read from a file

  // Runs `work`, and puts the part's place before any complaint about usage.
  void within(const Part& part, const std::function<void()>& work) const;
};

// "rule 'sales.*'" or "statement target-after 1", which tells it from the others of its kind.
std::string title_of(const Part& part);

// Throws UsageError, naming the line.
Definition read_definition(const std::string& path);
std::string to_text(const Definition& definition);

}  // namespace synchpoint::apply
