#include "apply/refresh/merge.hpp"

#include <list>
#include "apply/mapping/target_alteration.hpp"
#include "apply/refresh/placement.hpp"
#include "apply/refresh/reshape.hpp"
#include "apply/write/copy_methods.hpp"

namespace synchpoint::apply {
namespace {

class Merge {
 public:
  Merge(LockedSet& set, ErrorDetail detail)
      : set_(set),
        target_(set.target),
        detail_(detail),
        keys_(target_.session.enforced_foreign_keys()) {}

  bool run(Jobs& jobs, std::span<const MemberChanges* const> siblings) {
    std::vector<Part> parts;
    for (Job& job : jobs) {
      if (job.route != Route::Merge) continue;
      if (!reshape(job)) return false;
      parts.push_back({job.member->target, &job});
    }
    for (const MemberChanges* each : siblings)
      parts.push_back({each->member->table.name, nullptr, each});

    const std::vector<size_t> order = keys_.parents_first(map_to(parts, &Part::table));
    for (const size_t index : order) {
      if (!fill(parts[index])) return false;
    }
    for (size_t place = order.size(); place-- > 0;) clear(parts[order[place]]);
    for (Reshape& each : reshapes_) each.restore_own_values();
    return true;
  }

 private:
  // It has either a stage or changes.
  struct Part {
    TableName table;
    Job* job = nullptr;
    const MemberChanges* changes = nullptr;
  };

  int64_t execute(const std::string& statement) const {
    return target_.connection->execute(statement);
  }

  // An alteration that takes rows out could cascade to the siblings' tables.
  bool reshape(Job& job) {
    const Member& member = *job.member;
    if (!member.pending_change) return true;
    const auto rows = [&] {
      return target_.connection->query_value("SELECT count(*) FROM " + quote(member.target));
    };
    const auto before = rows();
    bool is_altered = false;
    following_change(target_, member, member.source, [&] {
      try {
        reshapes_.emplace_back(target_, job, member.target);
        is_altered = true;
      } catch (const DatabaseError& error) {
        if (error.fault() != Fault::ForeignKeyViolation) throw;
      }
    });
    return is_altered && (!keys_.is_parent(member.target) || rows() == before);
  }

  bool fill(const Part& part) {
    if (part.changes != nullptr) {
      TableWriter writer(target_, *part.changes, detail_);
      const bool is_written = write_survivors(writer, part.changes->changes);
      writer.finish();
      return is_written;
    }
    Job& job = *part.job;
    require_own_rows(target_, *job.member, job.bound.table);
    if (!keys_.is_parent(part.table)) {
      replace_staged_rows(set_, job);
      return true;
    }
    if (job.bound.key_width == 0 || job.member->target_filter) return false;
    refusing_rows(job.bound, [&] { upsert(job); });
    return true;
  }

  // The new rows come first, since an old one may now refer to them.
  void upsert(const Job& job) {
    const BoundMember& bound = job.bound;
    const Strings key = bound.key_names();
    const int64_t inserted = execute(fmt::format(
        "{} WHERE NOT EXISTS (SELECT 1 FROM {} AS t WHERE {})", job.stage.move_into(bound),
        target_.queries.own_rows(bound.table), same_key(bound.table, key, "s")));
    set_.trail.rows.inserted += inserted;
    Strings values = bound.column_names();
    values.erase(values.begin(), values.begin() + std::ssize(key));
    if (!values.empty())
      set_.trail.rows.updated +=
          target_.writes.update_from(bound.table, quote(job.stage.rows()), key, values) - inserted;
  }

  void clear(const Part& part) {
    if (part.changes != nullptr) {
      TableWriter writer(target_, *part.changes, detail_);
      return erase_departed(writer, part.changes->changes);
    }
    if (!keys_.is_parent(part.table)) return;
    const BoundMember& bound = part.job->bound;
    const int64_t deleted = refusing_rows(bound, [&] {
      return execute(
          fmt::format("DELETE FROM {} AS t WHERE NOT EXISTS (SELECT 1 FROM {} AS s WHERE {})",
                      target_.queries.own_rows(bound.table), quote(part.job->stage.rows()),
                      same_key(bound.table, bound.key_names(), "s")));
    });
    if (deleted > 0) {
      keys_.require_no_cascade(target_, part.table,
                               map_to(family_of(set_, keys_, *part.job->member),
                                      [](const Member* member) { return member->target; }));
    }
    set_.trail.rows.deleted += deleted;
    settle_table(target_, bound);
  }

  LockedSet& set_;
  Target& target_;
  ErrorDetail detail_;
  ForeignKeys keys_;
  std::list<Reshape> reshapes_;
};

}  // namespace

std::vector<Member*> family_of(LockedSet& set, const ForeignKeys& keys, const Member& member) {
  const std::vector<TableName> tables = keys.family_of(member.target);
  std::vector<Member*> family;
  for (Member& other : set.members) {
    if (!other.is_set_aside() &&
        (tables.size() > 1 ? contains(tables, other.target) : other.id() == member.id()))
      family.push_back(&other);
  }
  return family;
}

bool can_be_merged(const Source& source, const std::vector<Member*>& family) {
  return !source.is_feed() && !any_of(family, [](const Member* member) {
    return member->kind->writer() != TargetKind::Writer::Copy || !member->refresh_replaces_rows() ||
           member->recorded_synchpoint || member->is_join();
  });
}

bool merge_with_siblings(LockedSet& set, Jobs& jobs, std::span<const MemberChanges* const> siblings,
                         ErrorDetail detail) {
  try {
    return Merge(set, detail).run(jobs, siblings);
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::UniqueViolation && error.fault() != Fault::ForeignKeyViolation)
      throw;
    log::debug("trying another way: {}", error.what());
    return false;
  }
}

void require_reload_of_siblings(LockedSet& set, const Jobs& jobs) {
  const ForeignKeys keys(set.target.session.enforced_foreign_keys());
  SetTransaction transaction(set);
  for (const Job& job : jobs) {
    if (job.route != Route::Merge) continue;
    for (Member* sibling : family_of(set, keys, *job.member)) {
      if (sibling->state != MemberState::Loaded) continue;
      life::require_reload(*sibling);
      set.save(*sibling);
      set.report(
          *sibling,
          fmt::format(
              "it needs a refresh, because the target's foreign keys do not let {} have one alone",
              to_string(job.member->target)));
    }
  }
  transaction.commit();
}

}  // namespace synchpoint::apply
