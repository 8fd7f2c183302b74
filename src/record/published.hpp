#pragma once

#include <atomic>
#include <chrono>
#include <thread>

namespace dispatchprobe::record {

// An object that the program's threads call into, and that may be taken away while they do. Using it takes no lock, so
// a signal handler may.
template <typename Object>
class Published {
 public:
  void publish(Object* object) { object_ = object; }

  // Once this returns, the object can be destroyed. Not for a thread that is using it.
  void withdraw() {
    object_ = nullptr;
    while (users_ > 0) std::this_thread::sleep_for(std::chrono::microseconds(200));
  }

  // Does nothing while there is no object.
  template <typename Use>
  void use(Use use) {
    if (object_ == nullptr) return;
    const User user(users_);
    if (Object* object = object_) use(*object);
  }

 private:
  struct User {
    explicit User(std::atomic<int>& users) : count(users) { ++count; }
    ~User() { --count; }
    std::atomic<int>& count;
  };

  std::atomic<Object*> object_ = nullptr;
  std::atomic<int> users_ = 0;
};

}  // namespace dispatchprobe::record
