#include "reader/text/encoding.hpp"

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include <absl/strings/str_format.h>
#include <unicode/ucnv.h>

#include "reader/text/diagnostics.hpp"

namespace allot::cli::detail {
namespace {

class Utf8Reader {
 public:
  Utf8Reader(std::string name, Input::Read source) : name_(std::move(name)), source_(std::move(source)) {}

  std::size_t read(char* bytes, std::size_t size) {
    if (encoding_.empty()) start();
    if (from_.isValid()) return convert(bytes, size);
    if (pending_.empty()) return source_(bytes, size);
    const std::size_t count = pending_.copy(bytes, size);
    pending_.remove_prefix(count);
    return count;
  }

 private:
  void refill() { pending_ = {raw_.data(), source_(raw_.data(), raw_.size())}; }

  void start() {
    refill();
    UErrorCode status = U_ZERO_ERROR;
    std::int32_t mark = 0;
    const char* const named =
        ucnv_detectUnicodeSignature(pending_.data(), static_cast<std::int32_t>(pending_.size()), &mark, &status);
    encoding_ = named != nullptr ? named : "UTF-8";
    pending_.remove_prefix(static_cast<std::size_t>(mark));
    if (encoding_ != "UTF-8") {
      from_.adoptInstead(ucnv_open(named, &status));
      to_.adoptInstead(ucnv_open("UTF-8", &status));
      ucnv_setToUCallBack(from_.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
      check(status);
    } else if (pending_.substr(0, 512).find('\0') != std::string_view::npos) {
      fail(
          "is not text; unpack an archive, export a spreadsheet as CSV, and save UTF-16 without a byte order mark "
          "as UTF-8");
    }
  }

  std::size_t convert(char* bytes, std::size_t size) {
    char* out = bytes;
    for (bool last = false; out == bytes && !last;) {
      if (pending_.empty()) refill();
      last = pending_.empty();
      const char* in = pending_.data();
      UErrorCode status = U_ZERO_ERROR;
      ucnv_convertEx(to_.getAlias(), from_.getAlias(), &out, bytes + size, &in, in + pending_.size(), pivot_.data(),
                     &pivot_in_, &pivot_out_, pivot_.data() + pivot_.size(), /*reset=*/0, static_cast<UBool>(last),
                     &status);
      pending_.remove_prefix(static_cast<std::size_t>(in - pending_.data()));
      if (status != U_BUFFER_OVERFLOW_ERROR) check(status);
    }
    return static_cast<std::size_t>(out - bytes);
  }

  void check(UErrorCode status) const {
    if (status == U_MEMORY_ALLOCATION_ERROR) throw std::bad_alloc();
    if (U_FAILURE(status) != 0)
      fail(absl::StrFormat("begins as %s but cannot be read so; save it as UTF-8", encoding_));
  }

  [[noreturn]] void fail(std::string message) const {
    throw ReadError({.code = code::kEncoding, .file = name_, .message = std::move(message)});
  }

  std::string name_;
  Input::Read source_;
  std::string_view encoding_;
  icu::LocalUConverterPointer from_;
  icu::LocalUConverterPointer to_;
  std::array<char, 4096> raw_{};
  std::string_view pending_;  // Within `raw_`.
  std::array<UChar, 1024> pivot_{};
  UChar* pivot_in_ = pivot_.data();
  UChar* pivot_out_ = pivot_.data();
};

}  // namespace

Input::Read as_utf8(std::string name, Input::Read source) {
  return [reader = std::make_shared<Utf8Reader>(std::move(name), std::move(source))](char* bytes, std::size_t size) {
    return reader->read(bytes, size);
  };
}

}  // namespace allot::cli::detail
