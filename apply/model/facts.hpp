#pragma once

#include <set>
#include "apply/model/mapped_column.hpp"
#include "common/control/registration.hpp"

namespace synchpoint::apply {

// What expressions can use besides a row's values: the facts of its change, and its old values.
constexpr const char* kCommitSeq = "ibmsnap_commitseq";
constexpr const char* kIntentSeq = "ibmsnap_intentseq";
constexpr const char* kOperation = "ibmsnap_operation";
constexpr const char* kLogMarker = "ibmsnap_logmarker";
// The span that a row of an aggregate covers.
constexpr const char* kLowMarker = "ibmsnap_llogmarker";
constexpr const char* kHighMarker = "ibmsnap_hlogmarker";

// The rows of a refresh have intentseqs from here on, after every change of their position.
constexpr int64_t kCopyIntent = 1'000'000'000'000;

struct Fact {
  enum class Home {
    Change,
    Uow,         // but every CCD has it
    UowColumns,  // a CCD has it only with --uow-columns
    Login,       // likewise, and not if an earlier release or the user made it without
  };

  std::string name;
  ColumnType type;
  Home home;

  bool is_optional() const { return home == Home::UowColumns || home == Home::Login; }
};

// In the order of a CCD's columns.
const std::vector<Fact>& all_facts();
// Whether the source's changes have it.
bool has_fact(const std::optional<CcdFacts>& ccd, const Fact& fact);
// Gives the CCD the optional facts for which it `has` a column.
void note_optional_facts(CcdFacts& ccd, const std::function<bool(const Fact&)>& has);

// A column that gets the fact, under its name.
MappedColumn column_of(const Fact& fact);
// The one that the column gets as it is; null if there is none.
const Fact* fact_of(const MappedColumn& mapped);
// Whether it also has that fact's name.
inline bool is_fact_by_name(const MappedColumn& mapped) {
  return fact_of(mapped) != nullptr && mapped.target_name == mapped.expression;
}

// What an expression may read, as far as its words tell.
struct Reads {
  std::vector<const RegisteredColumn*> columns;
  std::vector<const RegisteredColumn*> before_images;
  std::vector<const Fact*> facts;

  // It has a value even for a change that has no row.
  bool no_value() const { return columns.empty() && before_images.empty(); }
};

Reads reads_of(std::string_view expression, const Registration& registration);
// The stored columns of its table that it is made of, through any view and generated columns.
std::set<const RegisteredColumn*> stored_inputs(std::string_view expression,
                                                const Registration& registration);
// Whether only before images would show what it was before an update.
bool needs_before_images(std::string_view expression, const Registration& registration);
// Whether updates and deletes show what it was before them.
bool has_old_value(const RegisteredColumn& column, const Registration& registration);
bool has_old_values(std::string_view expression, const Registration& registration);

}  // namespace synchpoint::apply
