#include "apply/mapping/view_registration.hpp"

#include <set>
#include "apply/mapping/mapping.hpp"
#include "apply/mapping/view_query.hpp"
#include "apply/model/view_basis.hpp"
#include "common/base/sql_words.hpp"

namespace synchpoint::apply {
namespace {

[[noreturn]] void refuse(const TableName& view, const std::string& reason) {
  throw UsageError(
      "the view {} {}, so its changes cannot be followed. With --refresh-only it is copied whole "
      "each time.",
      to_string(view), reason);
}

// Only PostgreSQL, whose tables have schemas, stores a view with the names in their own letter
// case.
bool is_same_name(const Registration& table, const std::string& one, const std::string& other) {
  return table.source.schema.empty() ? to_lower(one) == to_lower(other) : one == other;
}

const RegisteredColumn* column_called(const Registration& table, const std::string& name) {
  return find_by(
      table.columns,
      [&](const RegisteredColumn& column) {
        return !column.retired() && is_same_name(table, column.name, name);
      },
      true);
}

// SQLite stores them as they were typed.
void expand_stars(const ViewBasis& basis, ViewQuery& query) {
  for (const ViewQuery::Item& item : std::exchange(query.items, {})) {
    const std::vector<Token> tokens = tokenize(item.expression);
    if (!tokens.back().is("*")) {
      query.items.push_back(item);
      continue;
    }
    for (const auto& [table, alias] : basis.tables) {
      if (tokens.size() > 1 && !is_same_name(table, tokens.front().text, alias)) continue;
      for (const MappedColumn& column : default_mapping({}, table)) {
        query.items.push_back({quote(alias) + "." + quote(column.target_name),
                               ViewQuery::ColumnName{alias, column.target_name}});
      }
    }
  }
}

// Of one of the view's tables.
struct Place {
  size_t table = 0;
  std::string column;

  auto operator<=>(const Place&) const = default;
};

class ViewDescriber {
 public:
  ViewDescriber(const ViewQuery& query, ViewBasis basis, const TableShape& shape)
      : query_(query),
        basis_(std::move(basis)),
        shape_(shape),
        view_{.source = shape.name, .state = RegistrationState::Active} {}

  Registration describe(std::string definition) {
    for (const ViewQuery::Item& item : query_.items)
      shown_.push_back(item.column ? find(*item.column) : std::nullopt);
    for (size_t index = 0; index < shape_.columns.size(); ++index)
      view_.columns.push_back(column_at(index));
    for (size_t table = 0; table < basis_.tables.size() && !basis_.root; ++table) try_root(table);
    for (RegisteredColumn& column : view_.columns) {
      // Its rows are read again by their key, or else all of them.
      if (basis_.is_join() && (column.key_position > 0 || !basis_.root))
        column.before_column = column.name;
      definition += fmt::format(" {} {}", column.type.declaration, column.key_position);
    }
    for (const ViewBasis::Table& table : basis_.tables) {
      take_standing_of(table.registration);
      definition += fmt::format(" {}", table.registration.id);
    }
    view_.id = basis_.only_table().id;
    view_.shape_level = static_cast<int>(hash_bytes(definition) % INT32_MAX) + 1;
    view_.deferrable_key = !basis_.is_join() && basis_.only_table().deferrable_key;
    view_.view = std::make_shared<const ViewBasis>(std::move(basis_));
    return std::move(view_);
  }

 private:
  std::optional<Place> find(const ViewQuery::ColumnName& name) const {
    for (size_t table = 0; table < basis_.tables.size(); ++table) {
      const auto& [registration, alias] = basis_.tables[table];
      const RegisteredColumn* column = column_called(registration, name.name);
      if (column != nullptr &&
          (name.table.empty() || is_same_name(registration, name.table, alias)))
        return Place{table, column->name};
    }
    return std::nullopt;
  }

  RegisteredColumn column_at(size_t index) const {
    const Column& column = shape_.columns[index];
    RegisteredColumn described{
        .number = column.id, .id = column.id, .name = column.name, .type = column.type};
    if (basis_.is_join()) {
      described.cd_column = column.name;
      return described;
    }
    const Registration& table = basis_.only_table();
    const RegisteredColumn* original =
        shown_.at(index) ? live_column_named(table, shown_[index]->column) : nullptr;
    const auto is_older_version = [original](const RegisteredColumn& other) {
      return other.id == original->id && other.retired();
    };
    if (original == nullptr || original->generation || any_of(table.columns, is_older_version)) {
      described.generation = query_.items[index].expression;
    } else {
      described.cd_column = original->cd_column;
      described.before_column = original->before_column;
    }
    return described;
  }

  // So that one can be looked up by the other without a cast.
  bool are_alike(const Place& one, const Place& other) const {
    const ColumnType& a =
        live_column_named(basis_.tables[one.table].registration, one.column)->type;
    const ColumnType& b =
        live_column_named(basis_.tables[other.table].registration, other.column)->type;
    return a.base == b.base ||
           (a.kind == b.kind && (a.kind == TypeKind::Integer ||
                                 (a.kind == TypeKind::Text && a.blank_padded == b.blank_padded)));
  }

  // The columns that the view's conditions make equal to it, itself included.
  std::set<Place> equals_of(const Place& place) const {
    std::set<Place> equals{place};
    for (size_t known = 0; std::exchange(known, equals.size()) != equals.size();) {
      for (const auto& [left, right] : query_.equalities) {
        const auto one = find(left);
        const auto other = find(right);
        if (one && other && are_alike(*one, *other) &&
            (equals.contains(*one) || equals.contains(*other)))
          equals.insert({*one, *other});
      }
    }
    return equals;
  }

  std::optional<ViewBasis::Link> link(size_t from, size_t to) const {
    ViewBasis::Link found{from, to};
    for (const std::string& part : basis_.tables[to].registration.key()) {
      const std::set<Place> equals = equals_of({to, part});
      const Place* holder = find_by(equals, &Place::table, from);
      if (holder == nullptr) return std::nullopt;
      found.columns.push_back(holder->column);
    }
    return found.columns.empty() ? std::nullopt : std::optional(found);
  }

  void try_root(size_t root) {
    std::vector<size_t> key;
    for (const std::string& part : basis_.tables[root].registration.key()) {
      const std::set<Place> equals =
          basis_.is_join() ? equals_of({root, part}) : std::set{Place{root, part}};
      const auto* shown = find_by(
          shown_, [&equals](auto& place) { return place && equals.contains(*place); }, true);
      if (shown == nullptr) return;
      if (!contains(key, static_cast<size_t>(shown - shown_.data())))
        key.push_back(shown - shown_.data());
    }
    std::vector<size_t> reached{root};
    std::vector<ViewBasis::Link> links;
    for (size_t next = 0; next < reached.size(); ++next) {
      for (size_t to = 0; to < basis_.tables.size(); ++to) {
        const auto found = contains(reached, to) ? std::nullopt : link(reached[next], to);
        if (!found) continue;
        links.push_back(*found);
        reached.push_back(to);
      }
    }
    if (key.empty() || reached.size() < basis_.tables.size()) return;
    basis_.root = root;
    basis_.links = std::move(links);
    for (int position = 0; const size_t index : key) view_.columns[index].key_position = ++position;
  }

  // The view is in the worst state that any of its tables is in.
  void take_standing_of(Registration table) {
    table.miss_cascades();
    view_.cd_old_synchpoint = std::max(view_.cd_old_synchpoint, table.cd_old_synchpoint);
    view_.cd_new_synchpoint = std::max(view_.cd_new_synchpoint, table.cd_new_synchpoint);
    view_.disable_refresh = view_.disable_refresh || table.disable_refresh;
    if (table.state != RegistrationState::Active && view_.state != RegistrationState::Stopped) {
      view_.state = table.state;
      view_.state_info = table.state_info;
    }
    if (table.reload_synchpoint > view_.reload_synchpoint) {
      view_.reload_synchpoint = table.reload_synchpoint;
      view_.reload_reason = table.reload_reason;
    }
    if (table.gap_synchpoint > view_.gap_synchpoint) {
      view_.gap_synchpoint = table.gap_synchpoint;
      view_.gap_reason = table.gap_reason;
    }
  }

  const ViewQuery& query_;
  ViewBasis basis_;
  const TableShape& shape_;
  Registration view_;
  std::vector<std::optional<Place>> shown_;  // for each of the view's columns
};

ViewQuery parse(const TableName& view, const std::string& definition) {
  try {
    return ViewQuery(definition);
  } catch (const UsageError& error) {
    refuse(view, error.what());
  }
}

}  // namespace

Registration describe_view(Source& source, Registrations& registered, const TableName& view) {
  const auto definition = source.engine->view_definition(view);
  const auto shape = source.engine->describe(view);
  if (!definition || !shape)
    throw UsageError("the source has no view {}. Make it again, or unsubscribe it.",
                     to_string(view));
  ViewQuery query = parse(view, *definition);
  ViewBasis basis{.select_list = query.select_list, .from = query.from, .filter = query.where};
  for (const ViewQuery::Table& table : query.tables) {
    const auto name = source.engine->resolve_table(table.spelt, table.only);
    const Registration* found = name ? find_registration(registered, *name) : nullptr;
    if (found == nullptr || found->state == RegistrationState::Dropped) {
      refuse(view, fmt::format("reads {}, {}", table.spelt,
                               name ? "which is not a registered table"
                                    : "with or without other tables that inherit from it"));
    }
    Registration& registration = registered.at(found->id);
    if (registration.columns.empty()) source.read_columns_of(registration);
    basis.tables.push_back({registration, table.alias});
  }
  expand_stars(basis, query);
  if (query.items.size() != shape->columns.size() && contains(basis.select_list, '*') &&
      mentions(basis.from, "using"))
    refuse(view, "has both * and USING");
  if (query.items.size() != shape->columns.size())
    throw TryLater("the view {} has changed just now", to_string(view));
  basis.expressions = map_to(query.items, &ViewQuery::Item::expression);
  return ViewDescriber(query, std::move(basis), *shape).describe(*definition);
}

void examine_view(Source& source, const Registration& view, const Member& member) {
  const ViewBasis& basis = *view.view;
  if (basis.is_join() && (!member.kind->is_plain() || member.change_filter)) {
    throw UsageError(
        "the view {} is a join, which has rows but no changes of its own. It can feed only a copy, "
        "without --changes-where.",
        to_string(view.source));
  }
  const ViewQuery query =
      parse(view.source, source.engine->view_definition(view.source).value_or(""));
  Strings expressions = basis.expressions;
  expressions.insert(expressions.end(), query.conditions.begin(), query.conditions.end());
  expressions.push_back(query.where.value_or("true"));
  for (const Registration* table : base_tables(view)) {
    if (!table->options.all_columns)
      refuse(view.source,
             "reads " + to_string(table->source) + ", of which only some columns are registered");
  }
  try {
    const ExpressionFacts facts = source.engine->examine_expression(
        basis.from, join(expressions, " AND ", [](auto& each) { return "(" + each + ") IS NULL"; }),
        std::nullopt);
    if (facts.varies || facts.reads_more)
      refuse(view.source, "depends on the clock, on chance or on other tables");
  } catch (const DatabaseError& error) {
    if (error.transient() || error.fault() == Fault::Denied) throw;
    refuse(view.source, fmt::format("is not made of single rows ({})", error.what()));
  }
}

}  // namespace synchpoint::apply
