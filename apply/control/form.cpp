#include "apply/control/form.hpp"

#include <array>
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

struct NamedForm {
  const char* name;
  Form form;
};

constexpr std::array<NamedForm, 6> kForms{{
    {"copy", {TargetStructure::UserCopy}},
    {"point-in-time", {TargetStructure::PointInTime}},
    {"ccd", {TargetStructure::Ccd}},
    {"base-aggregate", {TargetStructure::BaseAggregate, false, true}},
    {"change-aggregate", {TargetStructure::ChangeAggregate, false, false}},
    {"replica", {TargetStructure::Replica}},
}};

}  // namespace

Strings structure_names() {
  return map_to(kForms, [](const NamedForm& each) -> std::string { return each.name; });
}

std::optional<Form> parse_form(std::string_view name, bool condensed, bool complete) {
  const NamedForm* found = find_by(kForms, &NamedForm::name, to_lower(trim(name)));
  if (found == nullptr) return std::nullopt;
  return found->form.is_ccd() ? Form{TargetStructure::Ccd, condensed, complete} : found->form;
}

std::string structure_name(const Form& form) {
  return find_by(
             kForms, [](const NamedForm& each) { return each.form.structure; }, form.structure)
      ->name;
}

std::string to_flags(const Form& form) {
  std::string flags = "--as " + structure_name(form);
  if (form.is_ccd() && form.complete) flags += " --complete";
  if (form.marks_deletes()) flags += " --condensed";
  return flags;
}

}  // namespace synchpoint::apply
