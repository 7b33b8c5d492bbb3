#include "apply/commands/definition/file.hpp"

#include <map>

#include "apply/commands/definition/keys.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

const std::optional<std::string>& usual_value(Part::Kind kind, const std::string& key) {
  return find_by(keys_of(kind), &Key::name, key)->usual;
}

// It comes first, since a later format may have keys that this release does not know.
void require_known_format(const std::string& path, const std::vector<Section>& sections) {
  const std::vector<Setting>& head = sections.front().settings;
  if (head.empty() || head.front().key != "format") {
    const int line = !head.empty() ? head.front().line : sections.size() > 1 ? sections[1].line : 1;
    throw error_at(path, line, fmt::format("a definition begins with 'format = {}'", kFileFormat));
  }
  const int64_t format = parse_integer(head.front().value).value_or(0);
  if (format < 1 || format > kFileFormat) {
    throw error_at(path, head.front().line,
                   fmt::format("this release reads format {}.{}", kFileFormat,
                               format < 1 ? "" : " The file needs a later one."));
  }
  if (head.size() > 1)
    throw error_at(path, head[1].line, "this line needs a heading above it, such as [set]");
}

// What stands before the '=' may be part of a password, so it is not shown.
std::string unknown_key(const Section& section, Part::Kind kind, const std::string& key) {
  const Strings sections = section_names();
  for (size_t other = 0; other < sections.size(); ++other) {
    if (find_by(keys_of(static_cast<Part::Kind>(other)), &Key::name, key) != nullptr)
      return fmt::format("{} belongs under [{}], not [{}]", key, sections[other], section.name);
  }
  const Strings names = map_to(keys_of(kind), &Key::name);
  return fmt::format("unknown key.{} [{}] takes {}. A value's further lines begin with |.",
                     suggestion(key, names), section.name, join(names, ", "));
}

// A server that is given such SQL may run out of stack.
void require_shallow(const std::string& value) {
  constexpr int kDeepestParentheses = 1000;
  int depth = 0;
  for (const char c : value) {
    if (c == ')' && depth > 0) --depth;
    if (c == '(' && ++depth > kDeepestParentheses)
      throw UsageError("parentheses may nest {} deep at most", kDeepestParentheses);
  }
}

Part read_part(const std::string& path, const Section& section) {
  const Strings names = section_names();
  const std::string* name = find_by(names, std::identity(), section.name);
  if (name == nullptr) {
    throw error_at(path, section.line,
                   fmt::format("unknown heading.{} The headings are [{}].",
                               suggestion(section.name, names), join(names, "], [")));
  }
  Part part(static_cast<Part::Kind>(name - names.data()), section.line);
  const std::vector<Key>& keys = keys_of(part.kind());
  for (const Setting& setting : section.settings) {
    try {
      const Key* key = find_by(keys, &Key::name, setting.key);
      if (key == nullptr) throw UsageError("{}", unknown_key(section, part.kind(), setting.key));
      const Setting* first = find_by(section.settings, &Setting::key, setting.key);
      if (first != &setting && key->use != Key::Use::Repeated)
        throw UsageError("this [{}] has {} already, in line {}", *name, key->name, first->line);
      require_shallow(setting.value);
      part.add(key->name, read_value(*key, setting));
    } catch (const UsageError& error) {
      throw error_at(path, setting.line, error.what());
    }
  }
  for (const Key& key : keys) {
    if (key.use == Key::Use::Required && !part.text(key.name))
      throw error_at(path, section.line, fmt::format("a [{}] needs the key {}", *name, key.name));
  }
  return part;
}

void number_statements(std::vector<Part>& statements) {
  std::map<std::string, int64_t> latest;  // by moment
  for (Part& statement : statements) {
    int64_t& number = latest[statement.text("when").value()];
    if (!statement.number("number")) statement.add_number("number", number + 1);
    number = statement.number("number").value();
  }
}

void require_distinct(const std::string& path, const std::vector<Part>& parts) {
  std::map<std::string, int> lines;
  for (const Part& part : parts) {
    const auto [first, is_first] = lines.emplace(title_of(part), part.line());
    if (!is_first)
      throw error_at(path, part.line(),
                     fmt::format("the {} is in line {} already", first->first, first->second));
  }
}

std::string section_text(const Part& part) {
  return fmt::format("\n[{}]\n{}", section_names().at(static_cast<size_t>(part.kind())),
                     join(part.lines(), ""));
}

}  // namespace

void Part::add(const std::string& key, const std::optional<std::string>& value) {
  if (value && !value->empty() && value != usual_value(kind_, key))
    settings_.push_back({key, *value});
}

void Part::add_number(const std::string& key, std::optional<int64_t> number) {
  if (number) add(key, std::to_string(*number));
}

void Part::erase(const std::string& key) {
  std::erase_if(settings_, [&key](const Setting& setting) { return setting.key == key; });
}

std::optional<std::string> Part::text(const std::string& key) const {
  const Setting* setting = find_by(settings_, &Setting::key, key);
  if (setting != nullptr) return setting->value;
  const Key* known = find_by(keys_of(kind_), &Key::name, key);
  return known != nullptr ? known->usual : std::nullopt;
}

std::optional<int64_t> Part::number(const std::string& key) const {
  return parse_integer(text(key).value_or(""));
}

Strings Part::all(const std::string& key) const {
  Strings values;
  for (const Setting& setting : settings_) {
    if (setting.key == key) values.push_back(setting.value);
  }
  return values;
}

Strings Part::lines() const {
  Strings lines;
  for (const Key& key : keys_of(kind_)) {
    for (const std::string& value : all(key.name)) lines.push_back(format_setting(key.name, value));
  }
  return lines;
}

std::string Part::signature() const {
  Strings sorted = lines();
  std::sort(sorted.begin(), sorted.end());
  return join(sorted, "");
}

void Definition::within(const Part& part, const std::function<void()>& work) const {
  try {
    work();
  } catch (const Error& error) {
    if (error.code() != ExitCode::Usage) throw;
    throw error_at(path, part.line(),
                   fmt::format("in this [{}]: {}",
                               section_names().at(static_cast<size_t>(part.kind())), error.what()));
  }
}

std::string title_of(const Part& part) {
  if (const auto pattern = part.text("match")) return fmt::format("rule '{}'", *pattern);
  return fmt::format("statement {} {}", part.text("when").value(), part.text("number").value());
}

Definition read_definition(const std::string& path) {
  const std::vector<Section> sections = read_settings_file(path, "definition file");
  require_known_format(path, sections);
  Definition definition{.path = path};
  for (auto section = sections.begin() + 1; section != sections.end(); ++section) {
    Part part = read_part(path, *section);
    switch (part.kind()) {
      case Part::Kind::Member: definition.members.push_back(std::move(part)); break;
      case Part::Kind::Rule: definition.rules.push_back(std::move(part)); break;
      case Part::Kind::Statement: definition.statements.push_back(std::move(part)); break;
      case Part::Kind::Set:
        if (definition.set.line() != 0) throw error_at(path, part.line(), "a file has one [set]");
        definition.set = std::move(part);
    }
  }
  if (definition.set.line() == 0) throw UsageError("{} has no [set]", path);
  number_statements(definition.statements);
  require_distinct(path, definition.rules);
  require_distinct(path, definition.statements);
  return definition;
}

std::string to_text(const Definition& definition) {
  std::string text = fmt::format(
      "# A Synchpoint subscription set. 'synchpoint-apply define --from FILE' puts it in force.\n"
      "format = {}\n{}",
      kFileFormat, section_text(definition.set));
  for (const auto* parts : {&definition.members, &definition.rules, &definition.statements})
    text += join(*parts, "", section_text);
  return text;
}

}  // namespace synchpoint::apply
