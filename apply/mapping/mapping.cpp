#include "apply/mapping/mapping.hpp"

#include <fmt/format.h>
#include <map>
#include "apply/model/common_types.hpp"
#include "apply/model/facts.hpp"

namespace synchpoint::apply {
namespace {

// What a column and its before image have in common.
auto origin(const MappedColumn& mapped) {
  return std::tie(mapped.expression, mapped.column_id, mapped.first_colno, mapped.mask);
}

bool wants_before_image(const Member& member, const Registration& registration,
                        const MappedColumn& mapped) {
  if (member.before_images == BeforeImages::None || mapped.dropped || mapped.before_image)
    return false;
  const Reads reads = reads_of(mapped.expression, registration);
  if (reads.columns.empty() || !has_old_values(mapped.expression, registration)) return false;
  const bool is_keyless =
      member.key_origin == KeyOrigin::Source && registration.identified_by_whole_row();
  return mapped.is_key ||
         (mapped.source_name && (is_keyless || member.before_images == BeforeImages::All));
}

}  // namespace

MappedColumn plain_mapping(const Member& member, const RegisteredColumn& column) {
  return {.target_name = member.column_name(column.name),
          .expression = spell(column.name),
          .is_key = column.key_position > 0 && member.key_origin == KeyOrigin::Source,
          .type = column.type,
          .source_name = column.name,
          .column_id = column.id,
          .first_colno = member.keeps_changes() && !member.kind->groups_rows()
                             ? std::optional(column.number)
                             : std::nullopt};
}

std::string free_name(const std::string& wish, const Mapping& mapping) {
  constexpr size_t kLongestName = 63;
  return unused_name(wish, kLongestName, map_to(mapping, &MappedColumn::target_name));
}

Mapping default_mapping(const Member& member, const Registration& registration) {
  std::map<int, MappedColumn> by_id;
  for (const RegisteredColumn& column : registration.columns) {
    if (column.replicated() && !column.retired()) by_id[column.id] = plain_mapping(member, column);
  }
  return map_to(by_id, [](const auto& entry) { return entry.second; });
}

bool is_fed_by(const Mapping& mapping, const std::string& source_name) {
  return any_of(mapping, [&source_name](const MappedColumn& mapped) {
    return !mapped.dropped && mapped.source_name == source_name;
  });
}

bool withholds_columns(const Member& member, const Mapping& mapping) {
  if (member.kind->groups_rows()) return false;
  const auto is_masked = [](const MappedColumn& mapped) {
    return mapped.source_name && !mapped.is_plain();
  };
  const auto is_still_out = [&mapping](const ExcludedColumn& excluded) {
    return !is_fed_by(mapping, excluded.name);
  };
  return !member.listed_columns.empty() || any_of(mapping, is_masked) ||
         any_of(member.excluded_columns, is_still_out);
}

void add_uow_columns(Mapping& mapping, bool with_login) {
  for (const Fact& fact : all_facts()) {
    if ((with_login || fact.home != Fact::Home::Login) &&
        find_by(mapping, fact_of, &fact) == nullptr)
      mapping.push_back(column_of(fact));
  }
}

const MappedColumn* before_image_of(const MappedColumn& mapped, const Mapping& mapping) {
  const auto is_its = [&mapped](const MappedColumn& other) {
    return other.before_image && other.dropped == mapped.dropped && origin(other) == origin(mapped);
  };
  return find_by(mapping, is_its, true);
}

void map_before_images(const Member& member, const Registration& registration, Mapping& mapping) {
  const Mapping given = mapping;
  std::erase_if(mapping, [&](const MappedColumn& image) {
    return image.before_image && !image.dropped && !any_of(given, [&](const MappedColumn& mapped) {
             return !mapped.before_image && !mapped.dropped && origin(mapped) == origin(image);
           });
  });
  for (MappedColumn mapped : given) {
    if (!wants_before_image(member, registration, mapped) ||
        before_image_of(mapped, mapping) != nullptr)
      continue;
    mapped.target_name = free_name(std::string(kBeforePrefix) + mapped.target_name, mapping);
    mapped.before_image = true;
    mapped.is_key = mapped.comparable = false;
    mapping.push_back(std::move(mapped));
  }
}

const RegisteredColumn* live_column_named(const Registration& registration,
                                          const std::string& name) {
  for (const RegisteredColumn& column : registration.columns) {
    if (column.name == name && !column.retired()) return &column;
  }
  return nullptr;
}

std::vector<const RegisteredColumn*> source_versions(const Registration& registration,
                                                     const MappedColumn& mapped) {
  std::vector<const RegisteredColumn*> versions;
  for (const RegisteredColumn& column : registration.columns) {
    if (column.id != mapped.column_id || column.number < mapped.first_colno) continue;
    if (!mapped.first_colno) versions.clear();
    if (mapped.dropped && !versions.empty() && !holds_all_of(mapped.type, column.type)) break;
    versions.push_back(&column);
  }
  return versions;
}

const RegisteredColumn* source_column(const Registration& registration,
                                      const MappedColumn& mapped) {
  const std::vector<const RegisteredColumn*> versions = source_versions(registration, mapped);
  return versions.empty() ? nullptr : versions.back();
}

}  // namespace synchpoint::apply
