#include "model/checksum.hpp"

#include <cstring>

#include "base/arithmetic.hpp"

namespace dispatchprobe {
namespace {

std::uint64_t name_seed(const Buffer& buffer) {
  std::uint64_t seed = 0;
  for (const char letter : buffer.name) seed = arithmetic::mix(seed, static_cast<unsigned char>(letter));
  return seed;
}

std::uint64_t digest_inputs(const std::vector<Bytes>& reads) {
  std::uint64_t total = 0;
  for (const Bytes read : reads) total += read.size();
  const std::uint64_t stride = arithmetic::sample_stride(total);
  std::uint64_t digest = 0;
  std::uint64_t position = 0;
  for (const Bytes read : reads) {
    for (std::uint64_t at = arithmetic::first_sample(position, stride); at < read.size(); at += stride) {
      digest += arithmetic::mix(position + at, std::to_integer<std::uint64_t>(read[at]));
    }
    position += read.size();
  }
  return digest;
}

void fill_output(std::uint64_t digest, std::uint64_t position, Bytes output) {
  for (std::size_t at = 0; at < output.size();) {
    if ((position + at) % 8 == 0 && output.size() - at >= 8) {
      const std::uint64_t word = arithmetic::output_word(digest, (position + at) / 8);
      std::memcpy(&output[at], &word, 8);
      at += 8;
    } else {
      output[at] = std::byte{arithmetic::output_byte(digest, position + at)};
      ++at;
    }
  }
}

}  // namespace

std::uint64_t work_seed(std::uint32_t tag, std::uint64_t argument) { return arithmetic::mix(tag, argument); }

std::uint64_t perform_work(std::uint64_t seed, const std::vector<Bytes>& reads, const std::vector<Bytes>& writes) {
  const std::uint64_t digest = arithmetic::mix(seed, digest_inputs(reads));
  std::uint64_t position = 0;
  for (const Bytes write : writes) {
    fill_output(digest, position, write);
    position += write.size();
  }
  return digest;
}

void fill_initial(const Buffer& buffer, Bytes contents) { fill_output(name_seed(buffer), 0, contents); }

std::uint64_t digest_result(const Buffer& buffer, Bytes contents) {
  std::uint64_t digest = 0;
  std::size_t at = 0;
  for (; at + 8 <= contents.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, &contents[at], 8);
    digest += arithmetic::mix(at, word);
  }
  for (; at < contents.size(); ++at) digest += arithmetic::mix(at, std::to_integer<std::uint64_t>(contents[at]));
  return arithmetic::mix(name_seed(buffer), digest);
}

}  // namespace dispatchprobe
