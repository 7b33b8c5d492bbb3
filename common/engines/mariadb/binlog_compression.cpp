#include "common/engines/mariadb/binlog_compression.hpp"

#include <zlib.h>
#include <zstd.h>
#include "common/engines/mariadb/binlog_event.hpp"

namespace synchpoint::capture::binlog {
namespace {

constexpr size_t kStep = size_t{1} << 20;  // a length is believed only as far as the bytes come

[[noreturn]] void refuse() { throw Failure("compressed bytes cannot be unpacked"); }

}  // namespace

std::string inflate(std::string_view compressed) {
  ByteReader bytes(compressed);
  const auto header = bytes.integer<uint8_t>();
  if (header == 0) return std::string(bytes.rest());
  const uint64_t length = bytes.big_endian(header & 7);
  const bool is_bare = (header & 8) != 0;
  z_stream stream{};
  if (inflateInit2(&stream, is_bare ? -MAX_WBITS : MAX_WBITS) != Z_OK) refuse();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> guard(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.rest().data()));
  stream.avail_in = static_cast<uInt>(bytes.rest().size());
  std::string plain;
  for (int status = Z_OK; status != Z_STREAM_END;) {
    if (status != Z_OK || stream.total_out > length) refuse();
    stream.avail_out = static_cast<uInt>(std::min<uint64_t>(length - stream.total_out + 1, kStep));
    plain.resize(stream.total_out + stream.avail_out);
    stream.next_out = reinterpret_cast<Bytef*>(plain.data() + stream.total_out);
    status = ::inflate(&stream, Z_NO_FLUSH);
  }
  if (stream.total_out != length) refuse();
  plain.resize(length);
  return plain;
}

struct Payload::Decompressor {
  std::unique_ptr<ZSTD_DStream, decltype(&ZSTD_freeDStream)> stream{ZSTD_createDStream(),
                                                                    ZSTD_freeDStream};
};

Payload::Payload(std::string_view body) {
  constexpr uint64_t kCompressionField = 2;
  constexpr uint64_t kZstd = 0;
  ByteReader bytes(body);
  for (uint64_t field = 0; (field = read_packed(bytes)) != 0;) {
    ByteReader value(bytes.bytes(read_packed(bytes)));
    if (field == kCompressionField && read_packed(value) == kZstd)
      decompressor_ = std::make_unique<Decompressor>();
  }
  packed_ = bytes.rest();
}

Payload::~Payload() = default;

bool Payload::fill_to(size_t length) {
  while (event_.size() < length) {
    const size_t had = event_.size();
    const size_t wanted = std::min(length - had, kStep);
    const size_t taken_before = taken_;
    if (decompressor_) {
      event_.resize(had + wanted);
      ZSTD_inBuffer in{packed_.data(), packed_.size(), taken_};
      ZSTD_outBuffer out{event_.data(), event_.size(), had};
      if (ZSTD_isError(ZSTD_decompressStream(decompressor_->stream.get(), &out, &in)) != 0)
        refuse();
      taken_ = in.pos;
      event_.resize(out.pos);
    } else {
      taken_ += event_.append(packed_, taken_, wanted).size() - had;
    }
    if (event_.size() == had && taken_ == taken_before) return false;
  }
  return true;
}

std::optional<std::string_view> Payload::next() {
  constexpr size_t kLengthAt = 9;
  event_.clear();
  if (!fill_to(kHeaderBytes)) {
    if (!event_.empty()) refuse();
    return std::nullopt;
  }
  if (!fill_to(ByteReader(std::string_view(event_).substr(kLengthAt)).little_endian(4))) refuse();
  return event_;
}

}  // namespace synchpoint::capture::binlog
