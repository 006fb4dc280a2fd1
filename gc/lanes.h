// How two threads share a minor collection with no atomic update of any object.
//
// The young spaces are cut into stripes, which belong to a few lanes in turn. Only the thread that holds a lane may
// copy its objects. A slot that points into another lane is posted to that lane's inbox. Most pointers are short, so
// little is posted. Any thread may take any free lane that has work, so one that is kept waiting holds up nothing but
// its own.
#pragma once

#include <pthread.h>

#include <array>
#include <optional>

#include "abi/objects.h"
#include "gc/address.h"
#include "gc/buffer.h"

namespace kiloton::gc {

class Lanes {
 public:
  static constexpr size_t kCount = 4;
  using Lane = size_t;
  using Mail = std::array<Buffer<Address>, kCount>;  // slots, by the lane of the object that each points to

  static Lane of(Address object) { return (object + KT_HEADER_OFFSET) / kStripe % kCount; }

  // Empties `mail`, and returns how many slots now wait.
  size_t post(Mail& mail);
  // Returns when at most `most` slots wait. Whoever holds their lane may be slow, and they take memory meanwhile.
  void await_backlog(size_t most);
  // Posts `mail` and gives up `held`. Then takes a lane, and moves its slots to the empty `work`. With `waits`, it
  // gives none only when the collection is over.
  std::optional<Lane> exchange(Mail& mail, std::optional<Lane> held, Buffer<Address>& work, bool waits);
  // Says that only the holders of lanes will post from now on.
  void close();

 private:
  static constexpr size_t kStripe = 256 * kKiB;

  void deliver(Mail& mail);
  [[nodiscard]] std::optional<Lane> fullest_free_lane() const;
  [[nodiscard]] size_t backlog() const;
  void wake();

  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t changed_ = PTHREAD_COND_INITIALIZER;
  pthread_cond_t taken_ = PTHREAD_COND_INITIALIZER;
  Mail inboxes_;
  std::array<bool, kCount> is_held_ = {};
  size_t posters_ = 1;  // the holders, and until close() whoever finds the roots
};

}  // namespace kiloton::gc
