#include "tests/scenario/script.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "tests/support/selection.hpp"

namespace harness::scenario {
namespace {

// Removes and returns the first word.
std::string take_word(std::string& text) {
  const size_t blank = text.find(' ');
  const std::string word = text.substr(0, blank);
  text.erase(0, blank == std::string::npos ? blank : blank + 1);
  return word;
}

bool lists(const std::string& names, const std::string& name) {
  return ("," + names + ",").find("," + name + ",") != std::string::npos;
}

class Parser {
 public:
  Parser(const Path& file, const std::string& flavour, std::string variant)
      : script_{.file = file, .flavour = flavour}, variant_(std::move(variant)) {}

  Script parse() {
    std::istringstream lines(read_file(script_.file));
    for (std::string line; std::getline(lines, line);) {
      ++line_;
      add_line(line);
    }
    if (in_statement_) fail("the last statement has no semicolon");
    if (script_.find("check") == nullptr) fail("there is no @check");
    return script_;
  }

 private:
  void add_line(const std::string& line) {
    if (line.starts_with("-- @")) {
      add_directive(line.substr(4));
    } else if (line.starts_with("-- = ")) {
      add_row(line.substr(5));
    } else if (!line.empty() && !line.starts_with("--")) {
      add_sql(line);
    }
  }

  void add_directive(std::string rest) {
    const std::string name = take_word(rest);
    if (name == "from") {
      const std::string flavours = take_word(rest);
      if (lists(flavours, script_.flavour) ||
          (distributed_run() && lists(flavours, "distribution")))
        add_conditional(rest);
      return;
    }
    if (name != "when" && name != "unless") {
      if (in_statement_) fail("a directive inside a statement");
      script_.steps.push_back({.line = line_, .directive = name, .text = rest});
      return;
    }
    const std::string variant = take_word(rest);
    Words& known = script_.variants;
    if (std::count(known.begin(), known.end(), variant) == 0) known.push_back(variant);
    if ((variant == variant_) == (name == "when")) add_conditional(rest);
  }

  void add_conditional(const std::string& rest) {
    add_line(rest.starts_with('@') || rest.starts_with('=') ? "-- " + rest : rest);
  }

  void add_row(const std::string& row) {
    if (script_.steps.empty() || !script_.steps.back().directive.empty()) {
      fail("rows without a statement");
    }
    std::optional<std::string>& rows = script_.steps.back().rows;
    rows = rows ? *rows + "\n" + row : row;
  }

  void add_sql(const std::string& line) {
    if (!in_statement_) script_.steps.push_back({.line = line_});
    script_.steps.back().text += line + "\n";
    in_statement_ = !line.ends_with(';');
  }

  [[noreturn]] void fail(const std::string& why) const {
    throw std::runtime_error(script_.file.string() + ":" + std::to_string(line_) + ": " + why);
  }

  Script script_;
  std::string variant_;
  int line_ = 0;
  bool in_statement_ = false;
};

}  // namespace

Words Step::arguments() const {
  Words words;
  std::istringstream stream(text);
  for (std::string word; stream >> std::quoted(word);) words.push_back(word);
  return words;
}

const Step* Script::find(const std::string& directive) const {
  const auto found = std::find_if(steps.begin(), steps.end(),
                                  [&](const Step& step) { return step.directive == directive; });
  return found == steps.end() ? nullptr : &*found;
}

Words Script::runs() const {
  if (const Step* only = find("only")) return only->arguments();
  const Step* also = find("also");
  return Words{"one-cycle", "each-commit"} + (also != nullptr ? also->arguments() : Words());
}

bool Script::is_usual(const std::string& run) const {
  const Words all = runs();
  const auto has = [&all](const char* name) {
    return std::count(all.begin(), all.end(), name) > 0;
  };
  if (run == "each-commit") return !has("one-cycle");
  return run != "one-cycle" || !has("least-rights");
}

bool Script::is_slow(const std::string& run) const {
  return find("slow") != nullptr || (run == "refresh" && runs().size() > 1);
}

// Statements for a target are in the other engines' SQL, and only those have dumps.
bool Script::suits_clickhouse() const {
  return std::none_of(steps.begin(), steps.end(), [](const Step& step) {
    const Words words = step.directive.empty() ? Words() : step.arguments();
    const bool is_for_all = !words.empty() && lists(words[0], "all");
    return step.directive == "spare" || step.directive == "transactional" ||
           (is_for_all && (step.directive == "on" || step.directive == "back-up"));
  });
}

std::vector<Engine> Script::targets() const {
  if (clickhouse_shards() > 0) return {Engine::Clickhouse};
  // A target that refuses takes no further part, so another must.
  if (full_run() || file.parent_path().filename() == "values" || find("every-target") != nullptr ||
      find("refuses") != nullptr)
    return {kEngines.begin(), kEngines.end()};
  std::vector<Engine> named;
  for (const Engine engine : kEngines) {
    const auto names_it = [engine](const Step& step) {
      const Words words = step.directive.empty() ? Words() : step.arguments();
      return step.directive != "needs" && !words.empty() && lists(words[0], engine_name(engine));
    };
    if (std::any_of(steps.begin(), steps.end(), names_it)) named.push_back(engine);
  }

  return named.empty() ? engines_to_try() : named;
}

Engine Script::source() const {
  if (flavour == "postgresql") return Engine::Postgres;
  return flavour == "sqlite" ? Engine::Sqlite : Engine::MariaDb;
}

bool Script::suits_its_source() const {
  const Step* needs = find("needs");
  return needs == nullptr || lists(needs->text, flavour);
}

Script read_script(const Path& file, const std::string& flavour, const std::string& variant) {
  return Parser(file, flavour, variant).parse();
}

}  // namespace harness::scenario
