#include "workload/files/step_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "workload/limits.hpp"
#include "workload/step_checks.hpp"

namespace dispatchprobe::workload {
namespace {

constexpr int deepest_nesting = 16;
constexpr std::int64_t largest_word = 0xFFFFFFFF;

// What a step takes from the repeats and regions around it.
struct Surroundings {
  Index stream = 0;
  std::optional<std::size_t> thread_number;
  Steps* region = nullptr;  // null at the top level, where steps go to their thread
  int depth = 0;
};

enum class StreamUse { inherited, optional, none };

class StepReader {
 public:
  StepReader(References& references, Plan& plan) : references_(references), plan_(plan) {}

  void read_step(const toml::node& node, Surroundings around) {
    const Fields untyped(node, "a step");
    static const std::vector<std::string_view> verb_names = names_of_verbs();
    if (untyped.find("do") == nullptr) untyped.allow_only(every_key());  // `do` may be misspelt
    const Verb& verb = verbs()[untyped.position_among("do", verb_names)];
    const Fields fields(node, fmt::format("a {} step", verb.name));
    fields.allow_only(verb.keys);
    if (++around.depth > deepest_nesting) refuse(node, fmt::format("steps nest at most {} deep.", deepest_nesting));
    if (const toml::node* thread = fields.find("thread")) {
      if (around.region != nullptr)
        refuse(*thread, "the steps of a graph, loop, branch or chain are all on its own thread.");
      around.thread_number = references_.thread(thread);
    }
    const toml::node* stream = fields.find("stream");
    if (stream != nullptr) around.stream = references_.stream(*stream);
    if (verb.read == nullptr) return write_out_repeat(fields, around);

    if (++steps_ > most_steps)
      refuse(node, fmt::format("the workload has more than the limit of {} steps.", format_count(most_steps)));
    Step step{stream != nullptr || verb.stream == StreamUse::inherited ? around.stream : no_index,
              verb.read(*this, fields, around), node.source().begin.line, fields.time("pace")};
    if (step.pace > longest_pass)
      refuse(fields.get("pace"), fmt::format("a pace is at most {}.", format_duration(longest_pass)));
    if (const auto* batch = step.as<CopyBatch>(); batch != nullptr && batch->mover == Mover::host)
      step.stream = no_index;
    if (stream != nullptr && awaited_event(step) != no_index && step.as<Sync>() != nullptr) {
      refuse(*stream, "a sync waits for a stream or for an event, not both.");
    }
    if (around.region != nullptr) return around.region->push_back(std::move(step));
    const std::size_t thread = around.thread_number ? *around.thread_number : references_.thread(nullptr);
    plan_.threads[thread].push_back(std::move(step));
  }

 private:
  using Read = Action (*)(StepReader&, const Fields&, const Surroundings&);
  struct Verb {
    std::string_view name;
    StreamUse stream;
    std::vector<std::string_view> keys;
    Read read;  // null for a repeat, which is no step itself
  };

  template <auto Member>
  static Action call(StepReader& reader, const Fields& fields, const Surroundings& around) {
    if constexpr (std::is_invocable_v<decltype(Member), StepReader&, const Fields&>) {
      return (reader.*Member)(fields);
    } else {
      return (reader.*Member)(fields, around);
    }
  }

  template <auto Fixed>
  static Action always(StepReader& /*reader*/, const Fields& /*fields*/, const Surroundings& /*around*/) {
    return Fixed;
  }

  static Action read_stop(StepReader& /*reader*/, const Fields& fields, const Surroundings& /*around*/) {
    return Stopwatch{.stop = true, .job = fields.flag("job")};
  }

  static std::vector<Verb> make_verbs() {
    using enum StreamUse;
    std::vector<Verb> table{
        {"kernel",
         inherited,
         {"time", "lasts", "registers", "grid", "block", "shared-memory", "reads", "writes", "early-start",
          "argument-changes", "only-if", "mask", "counts-down", "body", "rounds", "roots", "schedule", "many-registers",
          "divergent"},
         call<&StepReader::read_kernel>},
        {"copy", inherited, {"from", "to", "tile"}, call<&StepReader::read_copy>},
        {"memset", inherited, {"to", "value"}, call<&StepReader::read_memset>},
        {"record", inherited, {"event"}, call<&StepReader::read_event<RecordEvent>>},
        {"signal", none, {"event"}, call<&StepReader::read_event<RecordEvent>>},
        {"wait", inherited, {"event"}, call<&StepReader::read_event<WaitEvent>>},
        {"sync", optional, {"event", "implied"}, call<&StepReader::read_sync>},
        {"flush", inherited, {}, always<Flush{}>},
        {"host", none, {"time", "reads", "writes"}, call<&StepReader::read_host_work>},
        {"callback", inherited, {"time", "reads", "writes"}, call<&StepReader::read_host_work>},
        {"allocate", inherited, {"buffer", "pooled"}, call<&StepReader::read_lifetime<Allocate>>},
        {"release", inherited, {"buffer", "pooled"}, call<&StepReader::read_lifetime<Release>>},
        {"start-clock", none, {}, always<Stopwatch{false}>},
        {"stop-clock", none, {"job"}, read_stop},
        {"batch", inherited, {"by", "steps"}, call<&StepReader::read_batch>},
        {"chain", inherited, {"joining", "while", "mask", "steps"}, call<&StepReader::read_chain>},
        {"graph", inherited, {"build", "refresh", "steps"}, call<&StepReader::read_graph>},
        {"while", inherited, {"flag", "mask", "in-graph", "check-every", "steps"}, call<&StepReader::read_conditional>},
        {"if", inherited, {"flag", "mask", "in-graph", "steps"}, call<&StepReader::read_conditional>},
        {"repeat", inherited, {"times", "as", "steps"}, nullptr},
    };
    for (Verb& verb : table) {
      verb.keys.insert(verb.keys.end(), {"do", "thread"});
      if (verb.read != nullptr) verb.keys.emplace_back("pace");
      if (verb.stream != none) verb.keys.emplace_back("stream");
    }
    return table;
  }

  static const std::vector<Verb>& verbs() {
    static const std::vector<Verb> table = make_verbs();
    return table;
  }

  static std::vector<std::string_view> names_of_verbs() {
    std::vector<std::string_view> names;
    for (const Verb& verb : verbs()) names.push_back(verb.name);
    return names;
  }

  static std::vector<std::string_view> every_key() {
    std::vector<std::string_view> keys;
    for (const Verb& verb : verbs()) keys.insert(keys.end(), verb.keys.begin(), verb.keys.end());
    std::ranges::sort(keys);
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    return keys;
  }

  void read_inner_steps(const Fields& fields, const Surroundings& around) {
    const std::vector<const toml::node*> steps = fields.items("steps");
    if (steps.empty()) refuse(fields.get("steps"), "'steps' is empty.");
    for (const toml::node* step : steps) read_step(*step, around);
  }

  void write_out_repeat(const Fields& fields, const Surroundings& around) {
    const std::uint64_t times = fields.count("times", most_steps);
    const std::string counter = fields.find("as") != nullptr ? fields.text("as") : "";
    if (references_.counters.contains(counter))
      refuse(fields.get("as"), fmt::format("an outer repeat counts as '{}' already.", counter));
    for (std::uint64_t turn = 0; turn < times; ++turn) {
      if (!counter.empty()) references_.counters[counter] = turn;
      read_inner_steps(fields, around);
    }
    references_.counters.erase(counter);
  }

  Steps read_body(const Fields& fields, Surroundings around) {
    Steps body;
    around.region = &body;
    read_inner_steps(fields, around);
    return body;
  }

  template <typename Kind>
  std::vector<Kind> read_body_of(const Fields& fields, const Surroundings& around, std::string_view what) {
    std::vector<Kind> parts;
    for (Step& step : read_body(fields, around)) {
      demand(step.as<Kind>() != nullptr && step.stream == around.stream, step,
             fmt::format("only {}, all in its own stream.", what));
      parts.push_back(std::move(*step.as<Kind>()));
    }
    return parts;
  }

  Slice slice(const Fields& fields, std::string_view key) { return references_.slice(fields.get(key), key); }

  std::vector<Slice> slices(const Fields& fields, std::string_view key) {
    std::vector<Slice> all;
    for (const toml::node* item : fields.items(key)) all.push_back(references_.slice(*item, key));
    return all;
  }

  Condition condition(const Fields& fields, std::string_view key) {
    return {slice(fields, key), fields.count("mask", largest_word, largest_word)};
  }

  Kernel read_kernel(const Fields& fields) {
    const bool fills = fields.find("grid") != nullptr && fields.get("grid").value<std::string>() == "fill";
    const bool whole_launch = fields.find("lasts") != nullptr;
    Kernel kernel{.body = fields.choice<Body>("body"),
                  .grid = fills ? fill_the_gpu : fields.count("grid", most_grid_blocks, 1),
                  .block = fields.count("block", most_block_threads, 32),
                  .shared_bytes = static_cast<std::uint32_t>(fields.size("shared-memory", gibibyte, 0)),
                  .reads = slices(fields, "reads"),
                  .writes = slices(fields, "writes"),
                  .duration = fields.time(whole_launch ? "lasts" : "time"),
                  .whole_launch = whole_launch,
                  .registers = static_cast<std::uint32_t>(fields.integer("registers", 0, 255, 0)),
                  .early_start = fields.flag("early-start"),
                  .argument_changes = fields.flag("argument-changes"),
                  .rounds = fields.count("rounds", most_arithmetic_rounds, 1),
                  .roots = fields.count("roots", most_tree_nodes, 1),
                  .schedule = fields.choice<Schedule>("schedule"),
                  .many_registers = fields.flag("many-registers"),
                  .divergent = fields.flag("divergent")};
    if (fields.find("only-if") != nullptr) kernel.guard = condition(fields, "only-if");
    if (fields.find("counts-down") != nullptr) kernel.counts_down = slice(fields, "counts-down");
    const auto only_for = [&](std::string_view key, bool applies) {
      if (!applies && fields.find(key) != nullptr)
        refuse(fields.get(key), fmt::format("'{}' means nothing to this {} kernel.", key, name_of(kernel.body)));
    };
    if (whole_launch && fields.find("time") != nullptr)
      refuse(fields.get("time"), "give a kernel each block's 'time' or how long it 'lasts' in all, not both.");
    if (!whole_launch && fields.find("registers") != nullptr)
      refuse(fields.get("registers"), "'registers' goes with 'lasts', not with 'time'.");
    only_for("time", kernel.body == Body::timed);
    only_for("lasts", kernel.body == Body::timed);
    only_for("mask", kernel.guard.has_value());
    only_for("rounds", kernel.body != Body::timed);
    only_for("roots", kernel.body == Body::tree_seed || kernel.body == Body::tree_level);
    only_for("schedule", kernel.body == Body::uneven || kernel.body == Body::tree_level);
    only_for("many-registers", kernel.body == Body::map);
    only_for("divergent", kernel.body == Body::map);
    return kernel;
  }

  // Narrows a side from the volume that the file names to the bytes that the tile spans.
  static void fit_tile(const Fields& fields, const Tile& tile, std::uint64_t pitch, std::uint64_t rows, Slice& side) {
    const std::uint64_t last_row = (tile.layers - 1) * rows + tile.rows - 1;
    if (tile.row_bytes == 0 || tile.row_bytes > pitch || tile.rows > rows || tile.row_bytes > side.bytes ||
        last_row > (side.bytes - tile.row_bytes) / pitch) {
      refuse(fields.table(),
             "the tile does not fit: its row must be within each pitch, its rows within each layer, and all of it "
             "within 'from' and 'to'.");
    }
    side.bytes = last_row * pitch + tile.row_bytes;
  }

  Copy read_copy(const Fields& fields) {
    Copy copy{slice(fields, "from"), slice(fields, "to")};
    if (fields.find("tile") == nullptr) return copy;
    const Fields box(fields.get("tile"), "a tile");
    box.allow_only(spelt("row", "rows", "layers", "from-pitch", "from-rows", "to-pitch", "to-rows"));
    const std::uint64_t row = box.size("row", gibibyte);
    const std::uint32_t rows = box.count("rows", most_slices);
    const Tile& tile =
        copy.tile.emplace(Tile{row, rows, box.count("layers", most_slices, 1), box.size("from-pitch", gibibyte, row),
                               box.count("from-rows", most_slices, rows), box.size("to-pitch", gibibyte, row),
                               box.count("to-rows", most_slices, rows)});
    fit_tile(box, tile, tile.from_pitch, tile.from_rows, copy.from);
    fit_tile(box, tile, tile.to_pitch, tile.to_rows, copy.to);
    return copy;
  }

  Memset read_memset(const Fields& fields) {
    return {slice(fields, "to"), static_cast<std::uint32_t>(fields.integer("value", 0, largest_word, 0))};
  }

  template <typename Kind>
  Kind read_event(const Fields& fields) {
    return {references_.event(fields.get("event"))};
  }

  Sync read_sync(const Fields& fields) {
    Sync sync = fields.find("event") != nullptr ? read_event<Sync>(fields) : Sync{};
    sync.implied = fields.flag("implied");
    return sync;
  }

  HostWork read_host_work(const Fields& fields) {
    return {0, fields.time("time"), slices(fields, "reads"), slices(fields, "writes")};
  }

  template <typename Kind>
  Kind read_lifetime(const Fields& fields) {
    const Slice whole = slice(fields, "buffer");
    Buffer& buffer = plan_.buffers[whole.buffer];
    if (whole.bytes != buffer.bytes) refuse(fields.get("buffer"), "a buffer is allocated and released whole.");
    buffer.transient = true;
    return {whole.buffer, fields.flag("pooled")};
  }

  CopyBatch read_batch(const Fields& fields, const Surroundings& around) {
    return {fields.choice<Mover>("by"), read_body_of<Copy>(fields, around, "copies can be in a batch")};
  }

  KernelChain read_chain(const Fields& fields, const Surroundings& around) {
    KernelChain chain{fields.choice<Joining>("joining"),
                      read_body_of<Kernel>(fields, around, "kernels can be in a chain")};
    if (fields.find("while") != nullptr) chain.repeat_while = condition(fields, "while");
    return chain;
  }

  Graph read_graph(const Fields& fields, const Surroundings& around) {
    return {fields.choice<GraphBuild>("build"), fields.choice<GraphRefresh>("refresh"), read_body(fields, around)};
  }

  Conditional read_conditional(const Fields& fields, const Surroundings& around) {
    return {fields.text("do") == "while", condition(fields, "flag"), fields.flag("in-graph"),
            fields.count("check-every", 1000, 1), read_body(fields, around)};
  }

  References& references_;
  Plan& plan_;
  std::uint64_t steps_ = 0;
};

}  // namespace

void read_steps(const std::vector<const toml::node*>& steps, References& references, Plan& plan) {
  StepReader reader(references, plan);
  for (const toml::node* step : steps) reader.read_step(*step, {});
}

}  // namespace dispatchprobe::workload
