#include "output/json_writer.hpp"

#include <algorithm>
#include <ostream>
#include <utility>

#include <nlohmann/json.hpp>

namespace allot::cli {

JsonWriter& JsonWriter::key(std::string_view name) {
  separate();
  write_string(name);
  buffer_ += ": ";
  after_key_ = true;
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
  separate();
  write_string(text);
  return end_value();
}

JsonWriter& JsonWriter::value(double number) { return literal(nlohmann::json(number).dump()); }

JsonWriter& JsonWriter::literal(std::string_view json) {
  separate();
  buffer_ += json;
  return end_value();
}

void JsonWriter::open(char bracket) {
  separate();
  buffer_ += bracket;
  ++depth_;
  first_ = true;
}

JsonWriter& JsonWriter::close(char bracket) {
  if (--depth_ < broken_levels_ && !first_) buffer_.append("\n").append(2 * depth_, ' ');
  buffer_ += bracket;
  first_ = false;
  return end_value();
}

void JsonWriter::separate() {
  if (std::exchange(after_key_, false) || depth_ == 0) return;
  const bool broken = depth_ <= broken_levels_;
  if (!std::exchange(first_, false)) buffer_ += broken ? "," : ", ";
  if (broken) buffer_.append("\n").append(2 * depth_, ' ');
}

JsonWriter& JsonWriter::end_value() {
  constexpr std::size_t kChunk = std::size_t{1} << 16;
  if (depth_ == 0) buffer_ += '\n';
  if (depth_ == 0 || buffer_.size() >= kChunk) {
    out_ << buffer_;
    buffer_.clear();
  }
  return *this;
}

void JsonWriter::write_string(std::string_view text) {
  if (std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\'; })) {
    buffer_.append("\"").append(text).append("\"");
  } else {
    buffer_ += nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
  }
}

}  // namespace allot::cli
