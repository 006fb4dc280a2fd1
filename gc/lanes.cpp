#include "gc/lanes.h"

namespace kiloton::gc {

void Lanes::deliver(Mail& mail) {
  for (Lane lane = 0; lane < kCount; ++lane) {
    if (inboxes_[lane].empty()) inboxes_[lane].swap(mail[lane]);
    for (const Address slot : mail[lane]) inboxes_[lane].push(slot);
    mail[lane].clear();
  }
}

std::optional<Lanes::Lane> Lanes::fullest_free_lane() const {
  std::optional<Lane> best;
  for (Lane lane = 0; lane < kCount; ++lane) {
    if (!is_held_[lane] && inboxes_[lane].size() > (best ? inboxes_[*best].size() : 0)) best = lane;
  }
  return best;
}

size_t Lanes::backlog() const {
  size_t waiting = 0;
  for (const Buffer<Address>& inbox : inboxes_) waiting += inbox.size();
  return waiting;
}

void Lanes::wake() {
  if (posters_ == 0 || fullest_free_lane()) pthread_cond_broadcast(&changed_);
}

size_t Lanes::post(Mail& mail) {
  pthread_mutex_lock(&mutex_);
  deliver(mail);
  const size_t waiting = backlog();
  wake();
  pthread_mutex_unlock(&mutex_);
  return waiting;
}

void Lanes::await_backlog(size_t most) {
  pthread_mutex_lock(&mutex_);
  while (backlog() > most) pthread_cond_wait(&taken_, &mutex_);
  pthread_mutex_unlock(&mutex_);
}

std::optional<Lanes::Lane> Lanes::exchange(Mail& mail, std::optional<Lane> held, Buffer<Address>& work, bool waits) {
  pthread_mutex_lock(&mutex_);
  deliver(mail);
  if (held) {
    is_held_[*held] = false;
    --posters_;
  }
  std::optional<Lane> lane;
  while (!(lane = fullest_free_lane()) && waits && posters_ != 0) pthread_cond_wait(&changed_, &mutex_);
  if (lane) {
    is_held_[*lane] = true;
    ++posters_;
    work.swap(inboxes_[*lane]);
    pthread_cond_signal(&taken_);
  }
  wake();
  pthread_mutex_unlock(&mutex_);
  return lane;
}

void Lanes::close() {
  pthread_mutex_lock(&mutex_);
  --posters_;
  wake();
  pthread_mutex_unlock(&mutex_);
}

}  // namespace kiloton::gc
