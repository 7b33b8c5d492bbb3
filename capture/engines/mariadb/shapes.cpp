#include "capture/engines/mariadb/shapes.hpp"

#include <fmt/core.h>
#include "common/base/ranges.hpp"
#include "common/engines/mariadb/fingerprint.hpp"
#include "common/engines/mariadb/types.hpp"

namespace synchpoint::capture {
namespace {

using mariadb::NativeType;

Strings labels_of(const std::string& arguments) {
  return map_to(tokenize(arguments), &Token::text);
}

// The server matches labels loosely, by the collation or as numbers, and respells the values.
bool keeps_labels(const NativeType& from, const NativeType& to) {
  const Strings now = labels_of(to.arguments);
  return to.base == "set" ? to.arguments.starts_with(from.arguments)
                          : !any_of(labels_of(from.arguments),
                                    [&now](auto& label) { return !contains(now, label); });
}

// Even a strict session cuts trailing blanks that do not fit.
bool is_as_long(const NativeType& from, const NativeType& to) {
  constexpr int64_t kBytesPerCharacter = 4;
  const auto is_large = [](const NativeType& type) {
    return type.base.ends_with("text") || type.base.ends_with("blob");
  };
  const auto length = [&](const NativeType& type) -> int64_t {
    if (!is_large(type)) return type.argument(0);
    const int bits = type.base.starts_with("tiny")     ? 8
                     : type.base.starts_with("medium") ? 24
                     : type.base.starts_with("long")   ? 32
                                                       : 16;
    return (int64_t{1} << bits) - 1;
  };
  return length(from) * (is_large(to) && !is_large(from) ? kBytesPerCharacter : 1) <= length(to);
}

// Whether every value is spelt after the statement as it was before.
bool keeps_values(const ColumnType& before, const std::string& written, const ColumnType& after) {
  const NativeType from(before.native);
  const NativeType to(after.native);
  NativeType said(written);
  if (said.base == "integer") said.base = "int";
  if (said.base == "numeric") said.base = "decimal";
  if (said.base != to.base || before.log_id != after.log_id) return false;
  // Today's type may be that of a later statement.
  if ((to.has_labels() || to.base.starts_with("var")) &&
      said.arguments != replace_all(to.arguments, " ", ""))
    return false;
  if (to.has_labels()) return from.base == to.base && keeps_labels(from, to);
  if (to.integer_bytes()) return from.integer_bytes().has_value();
  if (to.base.starts_with("var") || to.base.ends_with("text") || to.base.ends_with("blob"))
    return !from.integer_bytes() && !from.is_geometry() && is_as_long(from, to);
  if (from.base != to.base || said.argument(0) != to.argument(0) ||
      said.argument(1) != to.argument(1))
    return false;
  return from.arguments == to.arguments || to.base == "decimal" || to.base == "char";
}

// What a new column's constant becomes in the common form, if that is sure. `type` is today's, and
// may be that of a later statement.
std::optional<std::string> stored_default(const ColumnEdit& edit, const NativeType& type) {
  const NativeType said(edit.type.value());
  const std::string& text = edit.constant.value();
  if (type.integer_bytes()) {
    const bool says_integer =
        said.integer_bytes() || said.base == "integer" || said.base.starts_with("bool");
    const auto number = parse_integer(text.empty() ? "0" : text);
    return says_integer && number ? std::optional(std::to_string(*number)) : std::nullopt;
  }
  if (type.base == "decimal" && (said.base == "decimal" || said.base == "numeric") &&
      said.argument(1) == type.argument(1)) {
    Strings parts = split(text.empty() ? "0" : text, '.');
    parts.resize(2);
    const auto whole = parse_integer(parts[0]);
    const auto scale = static_cast<size_t>(type.argument(1));
    if (!is_plain_number(text.empty() ? "0" : text) || !whole ||
        std::to_string(*whole) != parts[0] || parts[1].size() > scale)
      return std::nullopt;
    parts[1].resize(scale, '0');
    return scale == 0 ? parts[0] : join(parts, ".");
  }
  const bool is_kept = !text.ends_with(' ') &&
                       (is_ascii(text) || (type.collation.starts_with("utf8mb4") && is_utf8(text)));
  if (said.base != type.base || !type.is_text() || type.base == "set" || !is_kept)
    return std::nullopt;
  const bool is_label =
      type.base != "enum" || (!text.empty() && contains(labels_of(type.arguments), text));
  return is_label && (edit.is_quoted || text.empty()) ? std::optional(text) : std::nullopt;
}

class Alteration {
 public:
  Alteration(const Registration& registration, const Statement& statement, const TableShape* today)
      : registration_(registration),
        statement_(statement),
        today_(today),
        before_(registered_shape(registration)),
        table_(before_),
        next_id_(next_column_id(registration)) {}

  Inspection run() {
    if (statement_.rewrite)
      doubt(fmt::format("ALTER TABLE ... {} may have changed its rows", *statement_.rewrite));
    if (statement_.moves_rows) result_.missed_changes = result_.unlogged_change;
    // The old names are all those from before the statement, so columns can swap theirs.
    for (const ColumnEdit& edit : statement_.columns) {
      if (const Column* old = edit.old_name ? column_named(before_, *edit.old_name) : nullptr)
        change(*old, edit);
      else if (edit.old_name && !is_ascii(*edit.old_name))  // its letter case may differ
        doubt(fmt::format("column {} was altered under another spelling", spell(*edit.old_name)));
    }
    for (const ColumnEdit& edit : statement_.columns) {
      if (edit.name && column_named(table_, *edit.name) == nullptr) add(*edit.name, edit);
    }
    if (statement_.rewrite) take_todays_types();
    follow_key();
    result_.shape = std::move(table_);
    return std::move(result_);
  }

 private:
  void doubt(std::string reason) { result_.unlogged_change = std::move(reason); }
  const Column* today(const std::string& name) const {
    return today_ == nullptr ? nullptr : column_named(*today_, name);
  }

  void change(const Column& old, const ColumnEdit& edit) {
    Column* column = find_by(table_.columns, &Column::id, old.id);
    if (column == nullptr) return;
    if (!edit.name)
      return void(table_.columns.erase(table_.columns.begin() + (column - table_.columns.data())));
    column->name = *edit.name;
    if (!edit.type) return;
    const Column* now = today(column->name);
    if (now != nullptr) column->type = now->type;
    const bool is_harmless = now != nullptr && statement_.is_strict && !edit.fills_rows &&
                             keeps_values(old.type, *edit.type, now->type);
    if (!is_harmless && registration_.live_column(old.id)->replicated())
      doubt(fmt::format("column {} was defined anew, which may have changed its values",
                        spell(column->name)));
  }

  // One that is gone by today is added by the first row that has it.
  void add(const std::string& name, const ColumnEdit& edit) {
    const Column* now = today(name);
    if (now == nullptr) return;
    Column& added = table_.columns.emplace_back(Column{next_id_++, now->name, now->type});
    if (!edit.old_name && edit.constant)
      added.initial_value = stored_default(edit, NativeType(now->type.native));
    if (((edit.fills_rows && !added.initial_value) || edit.old_name) &&
        registration_.options.all_columns)
      doubt(fmt::format("column {} was added with a default", spell(name)));
  }

  void take_todays_types() {
    for (Column& column : table_.columns) {
      if (const Column* now = today(column.name)) column.type = now->type;
    }
  }

  void follow_key() {
    Strings key;
    for (const std::string& part : registration_.key()) {
      if (const Column* kept =
              find_by(table_.columns, &Column::id, column_named(before_, part)->id))
        key.push_back(kept->name);
    }
    const bool is_broken = key.size() < registration_.key().size();
    const UniqueKey* now = today_ == nullptr ? nullptr : today_->identifying_key();
    const Strings todays = now == nullptr ? Strings() : now->columns;
    const bool can_take_todays = today_ != nullptr && !any_of(todays, [this](auto& name) {
                                   return table_.column(name) == nullptr;
                                 });
    if (can_take_todays) {
      key = todays;
    } else if (is_broken) {
      key.clear();
    }
    // While it was gone, a key may have been held twice.
    if (statement_.drops_index && !key.empty() && (now == nullptr || !now->primary))
      doubt("its key may have been dropped or rebuilt");
    set_key(table_, key);
  }

  const Registration& registration_;
  const Statement& statement_;
  const TableShape* today_;
  TableShape before_;
  TableShape table_;
  int next_id_;
  Inspection result_;
};

// What stays of the keys when their own tables or columns are renamed.
auto actions_of(const std::vector<CascadingKey>& keys) {
  auto actions = map_to(keys, [](const CascadingKey& key) {
    return std::tuple(key.parent, key.columns.size(), key.on_delete, key.on_update);
  });
  std::sort(actions.begin(), actions.end());
  return actions;
}

// Whether the cascade's parent, or a column that it watches there, may have another name
// afterwards.
bool renames_parent(const Statement& ddl, const Cascade& cascade) {
  const auto is_watched = [&cascade](const std::optional<std::string>& name) {
    return name && contains(cascade.columns, to_lower(*name));
  };
  if (!contains(ddl.tables, cascade.parent)) return false;
  return !ddl.renames.empty() || any_of(ddl.columns, [&](const ColumnEdit& edit) {
    return edit.old_name != edit.name && (is_watched(edit.old_name) || is_watched(edit.name));
  });
}

}  // namespace

void doubt_cascades(const Registration& registration, const Statement* ddl,
                    const BinlogFingerprint& today, Inspection& fate) {
  const BinlogFingerprint known = BinlogFingerprint::of(registration);
  const auto is_renamed = [ddl](const Cascade& cascade) { return renames_parent(*ddl, cascade); };
  const bool may_differ =
      ddl != nullptr && (ddl->adds_cascade || any_of(known.cascades, is_renamed));
  // The first release kept no keys, and took each rule that was hidden from it for CASCADE.
  const bool are_same =
      known.keys.empty()
          ? std::includes(known.cascades.begin(), known.cascades.end(), today.cascades.begin(),
                          today.cascades.end())
          : known.cascades == today.cascades && actions_of(known.keys) == actions_of(today.keys);
  if (are_same && !may_differ) return;
  constexpr const char* kReason = "the foreign keys that cascade to it have changed";
  if (!fate.unlogged_change) fate.unlogged_change = kReason;
  if (!fate.missed_changes && cascades_leave_gaps(registration)) fate.missed_changes = kReason;
}

Inspection after_alteration(const Registration& registration, const Statement& statement,
                            const TableShape* today) {
  return Alteration(registration, statement, today).run();
}

}  // namespace synchpoint::capture
