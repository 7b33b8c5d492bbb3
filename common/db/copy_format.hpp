#pragma once

#include <string>
#include <string_view>

#include "common/db/row_batch.hpp"

// The text and binary formats of COPY.
namespace synchpoint::postgresql {

// Appends one line, with its newline.
void encode_copy_line(Row row, size_t width, std::string& lines);

// Adds the row of one line, given with its newline.
void decode_copy_line(std::string_view line, RowBatch& batch);

// Adds the row, if any, that one message of a binary COPY holds.
void decode_copy_binary(std::string_view message, RowBatch& batch);

// The same as one field, which a binary COPY takes as it is between these two.
void pack_copy_binary(std::string_view message, RowBatch& batch);
constexpr std::string_view kBinaryHeader{"PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0", 19};
constexpr std::string_view kBinaryTrailer = "\377\377";

}  // namespace synchpoint::postgresql
