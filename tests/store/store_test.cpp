#include <gtest/gtest.h>

#include <random>

#include "base/error.hpp"
#include "platform/files.hpp"
#include "store/chunks.hpp"
#include "store/fields.hpp"
#include "store/reader.hpp"
#include "store/sample.hpp"
#include "store/writer.hpp"
#include "support/places.hpp"
#include "support/product.hpp"

namespace dispatchprobe::store {
namespace {

class Recording : public testing::Test {
 protected:
  // Ten calls in each of three chunks. Returns the file's size after each.
  std::vector<std::size_t> write_three_chunks() const {
    Writer writer(path);
    std::vector<std::size_t> sizes;
    for (Nanos call = 1; call <= 30; ++call) {
      writer.add(CallRecord{call * 100, call * 100 + 50, {1, 1}, writer.intern("cudaFree")});
      if (call % 10 != 0) continue;
      writer.flush();
      sizes.push_back(std::filesystem::file_size(path));
    }
    writer.end_file();
    return sizes;
  }

  // A chunk's content for one record, as a later version might write it.
  template <typename... Values>
  static std::string record(int type, const Values&... values) {
    std::string body;
    Previous previous;
    Encoder(body, previous)(values...);
    std::string bytes;
    append_number(bytes, type);
    append_number(bytes, body.size());
    return bytes + body;
  }

  static std::string refusal(std::string_view bytes) {
    try {
      read_recording_bytes(bytes, "it");
    } catch (const BadInput& error) {
      return error.what();
    }
    return "";
  }

  platform::TemporaryFolder folder;
  std::filesystem::path path = folder.path() / "a.dprobe";
};

TEST_F(Recording, KeepsEveryField) {
  test::write_sample(path);
  EXPECT_TRUE(is_recording(path));
  test::expect_sample(read_recording(path));
  test::expect_sample(read_recording_bytes(test::read_file(path), "it"));
}

TEST_F(Recording, KeepsWhatItLost) {
  test::write_sample_of_losses(path);
  test::expect_sample_of_losses(read_recording(path));
}

// Never make these files again: they stand for those that users have kept.
TEST_F(Recording, OfVersionOneIsStillRead) {
  test::expect_sample(read_recording(test::fixture("format/version-1.0.dprobe")));
  test::expect_sample_of_losses(read_recording(test::fixture("format/version-1.1.dprobe")));
  test::expect_sample_of_measurements(read_recording(test::fixture("format/version-1.2.dprobe")));
}

TEST_F(Recording, KeepsCountersAllocationsAndLocalMemory) {
  test::write_sample_of_measurements(path);
  test::expect_sample_of_measurements(read_recording(path));
}

TEST_F(Recording, IsPrivateToItsOwner) {
  if (test::on_windows) GTEST_SKIP() << "Windows has access lists, not modes";
  using std::filesystem::perms;
  end_recording(path, {});
  EXPECT_EQ(std::filesystem::status(path).permissions(), perms::owner_read | perms::owner_write);
}

TEST_F(Recording, OfFactsAloneIsComplete) {
  test::write_file(path, "");
  end_recording(path, {.trials = {{.strategy = baseline_name}}});
  const Trace trace = read_recording(path);
  EXPECT_TRUE(trace.complete);
  EXPECT_EQ(trace.trials.size(), 1);
}

TEST_F(Recording, ThatLacksAChunkIsIncomplete) {
  const auto sizes = write_three_chunks();
  const Trace trace = read_recording_bytes(test::read_file(path).erase(sizes[0], sizes[1] - sizes[0]), "it");
  EXPECT_EQ(trace.calls.size(), 20);
  EXPECT_FALSE(trace.complete);
  EXPECT_EQ(trace.warnings.size(), 1);
}

TEST_F(Recording, CutAnywhereKeepsItsWholeChunks) {
  const auto sizes = write_three_chunks();
  const std::string bytes = test::read_file(path);
  for (std::size_t size = header_size; size < bytes.size(); ++size) {
    const Trace trace = read_recording_bytes(bytes.substr(0, size), "it");
    EXPECT_EQ(std::ssize(trace.calls), 10 * (std::ranges::upper_bound(sizes, size) - sizes.begin())) << size;
    EXPECT_FALSE(trace.complete) << size;
    EXPECT_EQ(trace.warnings.size(), 1);
  }
}

TEST_F(Recording, LosesOnlyTheDamagedChunk) {
  const auto sizes = write_three_chunks();
  std::string bytes = test::read_file(path);
  bytes[sizes[1] - 6] ^= 1;
  const Trace trace = read_recording_bytes(bytes, "it");
  EXPECT_EQ(trace.calls.size(), 20);
  EXPECT_FALSE(trace.complete);
  EXPECT_TRUE(trace.warnings.at(0).starts_with("The file is damaged: 1 chunk"));
}

TEST_F(Recording, OfACrashedWriterCanBeEnded) {
  std::filesystem::resize_file(path, write_three_chunks()[1] + 9);
  end_recording(path, {.provenance = {.title = "after"}});
  const Trace trace = read_recording(path);
  EXPECT_EQ(trace.calls.size(), 20);
  EXPECT_EQ(trace.provenance.title, "after");
  EXPECT_FALSE(trace.complete);
}

TEST_F(Recording, JoinsPartsThatNumberTheirNamesAlike) {
  const auto other = folder.path() / "b.dprobe";
  for (const auto& [file, name] : {std::pair(path, "first"), std::pair(other, "second")}) {
    Writer writer(file);
    writer.add(RangeRecord{5, 9, {file == path ? 1 : 2, 1}, writer.intern(name)});
    writer.end_part();
  }
  append_parts(other, path);
  end_recording(path, {});
  const Trace trace = read_recording(path);
  EXPECT_EQ(trace.names[trace.ranges.at(0).name], "first");
  EXPECT_EQ(trace.names[trace.ranges.at(1).name], "second");
  EXPECT_TRUE(trace.complete);
}

TEST_F(Recording, AddsLaterFactsToEarlierOnes) {
  Writer writer(path);
  writer.add(Machine{.cpu = "Xeon", .gpus = {{.id = 2, .name = "H100", .sm_count = 1}}});
  writer.add(Machine{.os = "Linux", .gpus = {{.id = 2, .sm_count = 132}}});
  writer.end_file();
  const Machine machine = read_recording(path).machine;
  EXPECT_EQ(std::tie(machine.os, machine.cpu), std::tuple("Linux", "Xeon"));
  ASSERT_EQ(machine.gpus.size(), 1);
  EXPECT_EQ(std::tie(machine.gpus[0].name, machine.gpus[0].sm_count), std::tuple("H100", 132));
}

TEST_F(Recording, CannotSteerATerminal) {
  const std::string text = "\x1b[2J";
  end_recording(path, {{.title = text}, {.cpu = text, .gpus = {{.name = text}}}, {{.skipped = text}}, {text}});
  const Trace trace = read_recording(path);
  for (const std::string& shown : {trace.provenance.title, trace.machine.cpu, trace.machine.gpus.at(0).name,
                                   *trace.trials.at(0).skipped, trace.warnings.at(0)}) {
    EXPECT_EQ(shown, "\uFFFD[2J");
  }
}

TEST_F(Recording, OfALaterMinorVersionIsRead) {
  const CallRecord call{5, 9, {1, 1}};
  const RangeRecord newer_kind{5, 9, {1, 1}, no_name, static_cast<RangeKind>(99)};
  ChunkWriter(path).write("\x7F a new kind of chunk");
  ChunkWriter(path).write("\x01" + record(900, std::string("a new record")) +
                          record(8, call, std::string("a new field")) + record(10, newer_kind) + record(3));
  std::string bytes = test::read_file(path);
  bytes[header_size - 2] = 9;
  const Trace trace = read_recording_bytes(bytes, "it");
  EXPECT_EQ(trace.calls.at(0).end, 4);
  EXPECT_EQ(trace.skipped_records, 1);
  EXPECT_TRUE(trace.complete);
}

TEST_F(Recording, OfALaterMajorVersionIsRefused) {
  end_recording(path, {});
  std::string bytes = test::read_file(path);
  bytes[signature.size()] = 2;
  EXPECT_TRUE(refusal(bytes).ends_with("Read it with a newer dispatchprobe."));
  EXPECT_TRUE(refusal("{\"traceEvents\": []}").starts_with("it is not a dispatchprobe recording"));
}

TEST_F(Recording, ThatInflatesAbsurdlyIsRefused) {
  ChunkWriter chunks(path);
  for (int chunk = 0; chunk < 3; ++chunk) chunks.write(std::string(largest_chunk, '\x7F'));
  EXPECT_TRUE(refusal(test::read_file(path)).starts_with("it inflates"));
}

// Damage under a good checksum, which is what reaches the decoder.
TEST_F(Recording, SurvivesRandomContent) {
  test::write_sample(path);
  std::ifstream file = open_for_reading(path);
  ChunkReader chunks(file, "it");
  std::string content(*chunks.next());
  content += chunks.next()->substr(1);
  file.close();

  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    std::string damaged = content;
    for (auto changes = 1 + random() % 4; changes > 0; --changes)
      damaged[random() % damaged.size()] = static_cast<char>(random());
    std::filesystem::remove(path);
    ChunkWriter(path).write(damaged);
    const Trace trace = read_recording(path);
    for (const Operation& operation : trace.operations) {
      ASSERT_TRUE(operation.start <= operation.end && operation.name < trace.names.size()) << round;
    }
    for (const Call& call : trace.calls)
      ASSERT_TRUE(call.stack == no_index || call.stack < trace.stacks.size()) << round;
    for (const HostSample& sample : trace.host_samples) ASSERT_LT(sample.stack, trace.stacks.size()) << round;
  }
}

}  // namespace
}  // namespace dispatchprobe::store
