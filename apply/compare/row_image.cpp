#include "apply/compare/row_image.hpp"

#include "apply/model/array_text.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

bool is_compared(const MappedColumn& mapped) { return mapped.comparable || mapped.is_key; }

void append_elements(Spelling spelling, std::string_view array, std::string& out) {
  const auto elements = array_elements(array);
  if (!elements) return void(out += array);
  for (const auto& element : *elements) {
    const size_t start = out.size();
    if (element) append_respelt(spelling, *element, out);
    out += element ? fmt::format(":{},", out.size() - start) : ",";
  }
}

}  // namespace

RowImager::RowImager(const TargetTypes& engine, const BoundMember& member) {
  for (size_t index = 0; index < member.columns.size(); ++index) {
    const MappedColumn& mapped = member.mapping[index];
    if (!is_compared(mapped)) continue;
    const WrittenColumn& written = member.columns[index];
    const bool respelt = (member.reads_ccd || !mapped.type.system().is_common) &&
                         mapped.type.kind == TypeKind::Float &&
                         written.column.type.declaration == mapped.type.declaration;
    // The old database still has the texts of which the new one has only the values.
    const bool is_json = member.definition.is_way_back && mapped.type.kind != TypeKind::Text &&
                         mapped.type.base == "pg_catalog.jsonb";
    columns_.push_back({index,
                        is_json                 ? Spelling::Json
                        : !respelt              ? engine.spelling(mapped.type, written)
                        : mapped.type.size == 4 ? Spelling::Single
                                                : Spelling::Double,
                        written.rule});
  }
  identity_width_ = member.key_width > 0 ? member.key_width : columns_.size();
}

// Each value is followed by its length, so that no two rows run together alike.
void RowImager::append(Row row, std::span<const Compared> columns, std::string& out) {
  std::string buffer;
  for (const auto& [index, spelling, rule] : columns) {
    const size_t start = out.size();
    const Field value = rule.settled(row[index], buffer);
    if (value) (rule.element ? append_elements : append_respelt)(spelling, *value, out);
    const uint32_t length = value ? static_cast<uint32_t>(out.size() - start) : UINT32_MAX;
    out.append(reinterpret_cast<const char*>(&length), sizeof length);
  }
}

std::string_view RowImager::identity_of(Row row) {
  buffer_.clear();
  append(row, std::span(columns_).first(identity_width_), buffer_);
  return buffer_;
}

RowImager::Image RowImager::image_of(Row row) {
  const size_t identity_bytes = identity_of(row).size();
  append(row, std::span(columns_).subspan(identity_width_), buffer_);
  return {std::string_view(buffer_).substr(0, identity_bytes), buffer_};
}

std::vector<size_t> RowImager::differing_columns(Row a, Row b) const {
  std::vector<size_t> differing;
  for (const Compared& column : columns_) {
    if (a[column.index] == b[column.index]) continue;
    std::string first;
    std::string second;
    append(a, {&column, 1}, first);
    append(b, {&column, 1}, second);
    if (first != second) differing.push_back(column.index);
  }
  return differing;
}

Strings ignored_columns(const BoundMember& member) {
  Strings ignored;
  const Strings written = member.column_names();
  for (size_t index = 0; index < written.size(); ++index) {
    if (!is_compared(member.mapping[index])) ignored.push_back(written[index]);
  }
  for (const Column& column : member.table.columns) {
    if (column.generation && !contains(written, column.name)) ignored.push_back(column.name);
  }
  return ignored;
}

}  // namespace synchpoint::apply
