#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <vector>

#include "gpu/commands.hpp"
#include "gpu/launches.hpp"

namespace dispatchprobe::gpu {

// Turns a plan's steps into commands, and owns the events and tables that those refer to.
class Compiler {
 public:
  Compiler(Context& context, const Plan& plan, PassKind kind);

  command::Thread compile_thread(const Steps& steps);

  const LaunchMaker& launches() const { return launches_; }
  std::uint64_t host_journal() const { return host_journal_; }
  Nanos graph_building_ns() const { return graph_building_ns_; }

 private:
  // Where commands go. A graph has events of its own, and stand-ins for default streams.
  struct Target {
    command::Commands commands;
    std::map<Index, command::Event*>* events = nullptr;
    bool in_graph = false;
    CUstream stream = nullptr;  // of the step in hand

    template <typename Action>
    void add(Action action) {
      commands.push_back({stream, std::move(action)});
    }
  };

  command::Commands compile(const Steps& steps, std::map<Index, command::Event*>& events, bool in_graph);

  void compile(Target& target, const Kernel& kernel);
  void compile(Target& target, const KernelChain& chain);
  void compile(Target& target, const Copy& copy);
  void compile(Target& target, const CopyBatch& batch);
  void compile(Target& target, const Memset& memset);
  void compile(Target& target, const RecordEvent& record);
  void compile(Target& target, const WaitEvent& wait);
  void compile(Target& target, const Sync& sync);
  void compile(Target& target, const Flush& flush);
  void compile(Target& target, const HostWork& work);
  void compile(Target& target, const Allocate& allocate);
  void compile(Target& target, const Release& release);
  void compile(Target& target, const Stopwatch& stopwatch);
  void compile(Target& target, const Graph& graph);
  void compile(Target& target, const Conditional& conditional);

  void add_batch_call(Target& target, const CopyBatch& batch);
  void add_graph(Target& target, GraphBuild build, GraphRefresh refresh, command::Commands body);
  void delay_in(PassKind kind, Target& target);
  command::Event* new_event();
  command::Event* event_of(Target& target, Index event);
  command::Place place_of(const Slice& slice) const;
  Bytes host_bytes(const Slice& slice) const;

  Context& context_;
  const Plan& plan_;
  PassKind kind_;
  LaunchMaker launches_;
  std::vector<CUstream> streams_;
  std::vector<Allocation*> buffers_;
  std::deque<command::Event> event_storage_;
  std::map<Index, command::Event*> events_;
  std::atomic<std::uint64_t> host_journal_ = 0;
  Nanos graph_building_ns_ = 0;
  std::size_t threads_compiled_ = 0;
  Cleanups event_owner_;
};

}  // namespace dispatchprobe::gpu
