#include "apply/define/kind_flags.hpp"

#include "common/error.hpp"

namespace synchpoint::apply {

KindRequest kind_request(const Arguments& arguments) {
  KindRequest kind{.uow_columns = arguments.has("uow-columns"),
                   .before_images = arguments.has("before-images"),
                   .key = arguments.optional("key"),
                   .group_by = arguments.optional("group-by"),
                   .change_filter = arguments.optional("changes-where"),
                   .target_filter = arguments.optional("target-where")};
  if (const auto typed = arguments.optional("resolver")) kind.resolver = parse_resolver(*typed);
  if (const auto typed = arguments.optional("as")) {
    kind.form = parse_form(*typed, arguments.has("condensed"), arguments.has("complete"));
    if (!kind.form)
      throw UsageError("--as takes the kind of target: {}.{}", join(structure_names(), ", "),
                       suggestion(*typed, structure_names()));
  }
  for (const char* flag : {"complete", "condensed"}) {
    if (arguments.has(flag) && !(kind.form && kind.form->is_ccd()))
      throw UsageError("--{} needs --as ccd", flag);
  }
  if (kind.form && kind.form->is_aggregate() && arguments.has("exclude-column")) {
    throw UsageError(
        "an aggregate has only the columns of --group-by and --column, so there is none to "
        "exclude");
  }
  return kind;
}

}  // namespace synchpoint::apply
