// The loops of a major collection are mostly shifts and counts of bits, for which baseline x86-64 has poor instructions
// or none. So they are compiled twice.
#pragma once

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace kiloton::gc {

template <typename Loop>
[[gnu::flatten, gnu::noinline]] void run_on_baseline(const Loop& loop) {
  loop();
}

#if defined(__x86_64__)

template <typename Loop>
[[gnu::flatten, gnu::noinline, gnu::target("popcnt,bmi,bmi2")]] void run_with_bmi2(const Loop& loop) {
  loop();
}

// Asking can take a virtual machine 100 microseconds, so it is not done at start-up, as __builtin_cpu_supports would.
class BitInstructions {
 public:
  BitInstructions() {
    static const bool has_bmi2 = ask_for_bmi2();
    has_bmi2_ = has_bmi2;
  }

  template <typename Loop>
  void run(const Loop& loop) const {
    has_bmi2_ ? run_with_bmi2(loop) : run_on_baseline(loop);
  }

 private:
  static bool ask_for_bmi2() {
    constexpr unsigned kWanted = bit_BMI | bit_BMI2;  // which imply popcnt
    unsigned features = 0;
    unsigned unused = 0;
    return __get_cpuid_count(7, 0, &unused, &features, &unused, &unused) != 0 && (features & kWanted) == kWanted;
  }

  bool has_bmi2_;
};

#else

struct BitInstructions {
  template <typename Loop>
  void run(const Loop& loop) const {
    run_on_baseline(loop);
  }
};

#endif

}  // namespace kiloton::gc
