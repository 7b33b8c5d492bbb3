#include "apply/member/mapping.hpp"

#include <fmt/format.h>
#include <map>
#include "apply/engine/common_types.hpp"
#include "apply/member/facts.hpp"

namespace synchpoint::apply {
namespace {

MappedColumn of_kind(const char* name, std::string expression) {
  return {.target_name = name,
          .expression = std::move(expression),
          .type = common_type(TypeKind::Instant),
          .comparable = false};
}

MappedColumn of_fact(const Fact& fact) {
  return {
      .target_name = fact.name, .expression = fact.name, .type = fact.type, .comparable = false};
}

Mapping columns_of_kind(const Form& form) {
  switch (form.structure) {
    case TargetStructure::PointInTime: return {of_kind(kLogMarker, kLogMarker)};
    case TargetStructure::BaseAggregate:
      return {of_kind(kLowMarker, "CURRENT_TIMESTAMP"), of_kind(kHighMarker, "CURRENT_TIMESTAMP")};
    case TargetStructure::ChangeAggregate:
      return {of_kind(kLowMarker, fmt::format("min({})", kLogMarker)),
              of_kind(kHighMarker, fmt::format("max({})", kLogMarker))};
    case TargetStructure::UserCopy:
    case TargetStructure::Replica:
    case TargetStructure::Ccd: break;
  }
  Mapping header;
  for (const Fact& fact : all_facts()) {
    if (form.is_ccd() && fact.home != Fact::Home::UowColumns) header.push_back(of_fact(fact));
  }
  return header;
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
  return {.target_name = member.mapped_name(column.name),
          .expression = spell(column.name),
          .is_key = column.key_position > 0 && member.key_origin == KeyOrigin::Source,
          .type = column.type,
          .source_name = column.name,
          .column_id = column.id,
          .first_colno = member.keeps_changes() && !member.form.is_aggregate()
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

Mapping first_mapping(const Member& member, const Registration& registration) {
  Mapping mapping = member.form.is_aggregate() ? Mapping() : default_mapping(member, registration);
  const Mapping own = columns_of_kind(member.form);
  mapping.insert(member.form.is_ccd() ? mapping.begin() : mapping.end(), own.begin(), own.end());
  return mapping;
}

void add_uow_columns(Mapping& mapping) {
  for (const Fact& fact : all_facts()) {
    if (find_by(mapping, fact_of, &fact) == nullptr) mapping.push_back(of_fact(fact));
  }
}

bool is_own_to_kind(const Member& member, const MappedColumn& mapped) {
  const Mapping own = columns_of_kind(member.form);
  return !mapped.source_name &&
         find_by(own, &MappedColumn::target_name, mapped.target_name) != nullptr;
}

void map_before_images(const Member& member, const Registration& registration, Mapping& mapping) {
  const auto origin = [](const MappedColumn& mapped) {
    return std::tie(mapped.expression, mapped.column_id, mapped.first_colno);
  };
  const auto image_of = [&](const MappedColumn& mapped) {
    return find_by(
        mapping,
        [&](const MappedColumn& other) {
          return other.before_image && !other.dropped && origin(other) == origin(mapped);
        },
        true);
  };
  const Mapping given = mapping;
  std::erase_if(mapping, [&](const MappedColumn& image) {
    return image.before_image && !image.dropped && !any_of(given, [&](const MappedColumn& mapped) {
             return !mapped.before_image && !mapped.dropped && origin(mapped) == origin(image);
           });
  });
  for (MappedColumn mapped : given) {
    if (!wants_before_image(member, registration, mapped) || image_of(mapped) != nullptr) continue;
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
