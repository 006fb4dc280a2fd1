#include "tests/fuzz/mir/sweep.h"

#include <fmt/format.h>

namespace kiloton::fuzz {

using namespace machine;

namespace {

class Sweep {
 public:
  Sweep(Code& code, Dice& dice, World& world)
      : code_(code), dice_(dice), world_(world), type_(dice.pick({kWord8, kWord8, kWord16, kWord32, kWord64})) {
    const std::uint64_t sign = std::uint64_t{1} << (code.bits_of(type_) - 1);
    landmarks_ = {0, sign, code.value_of(world.constant(type_))};
  }

  /// The first input takes every value of a byte, or runs through each landmark. The second stays near one or the
  /// other.
  void write(OperandId opaque_zero) {
    code_.count_up(code_.number(kWord64, 256), [&](OperandId round) {
      const OperandId hidden = code_.op("Word#_xorb", {round, code_.resize(opaque_zero, kWord64)});
      const OperandId first = type_ == kWord8 ? code_.resize(hidden, type_) : near_a_landmark(hidden, opaque_zero);
      const OperandId scrambled = with("WordU#_rshift", with("WordU#_mul", hidden, dice_.word()), 40, kWord32);
      const OperandId second = near_a_landmark(scrambled, opaque_zero);
      code_.if_then(code_.resize(with("Word#_andb", scrambled, 512), kWord32), [&] {
        code_.move(second, code_.op("Word#_add", {first, code_.resize(with("WordU#_rem", scrambled, 3), type_)}));
      });
      code_.readable = {second, first};
      next_round_ = code_.block("next");
      steps(dice_.pick({6, 12, 20}));
      code_.start(next_round_);
    });
  }

 private:
  OperandId with(std::string_view operation, OperandId word, std::uint64_t number, TypeId type = kUnit) {
    return code_.op(operation, {word, code_.number(type == kUnit ? code_.type_of(word) : type, number)});
  }

  OperandId near_a_landmark(OperandId index, OperandId opaque_zero) {
    const OperandId word = code_.resize(with("Word#_sub", with("Word#_andb", index, 31), 16), type_);
    for (std::size_t i = 1; i < landmarks_.size(); ++i) {
      code_.if_then(with("Word#_equal", with("Word#_andb", index, 96), 32 * i),
                    [&] { code_.move(word, with("Word#_add", word, landmarks_[i])); });
    }
    return code_.op("Word#_xorb", {word, code_.resize(opaque_zero, type_)});
  }

  OperandId variable() { return dice_.chance(45) ? code_.readable.back() : dice_.pick(code_.readable); }

  OperandId constant() {
    if (dice_.chance(20)) return world_.constant(type_);
    return code_.number(type_, (dice_.chance(50) ? 0 : dice_.pick(landmarks_)) + dice_.below(7) - 3);
  }

  Operands pair() {
    Operands args = {variable(), dice_.chance(55) ? constant() : variable()};
    if (dice_.chance(30)) std::swap(args[0], args[1]);
    return args;
  }

  OperandId test() {
    const char* name = dice_.chance(85) ? dice_.pick({"WordS#_lt", "WordS#_lt", "WordU#_lt", "Word#_equal"})
                                        : dice_.pick({"WordS#_addCheckP", "WordS#_subCheckP", "WordS#_mulCheckP",
                                                      "WordU#_addCheckP", "WordU#_subCheckP", "WordU#_mulCheckP"});
    return code_.op(name, pair());
  }

  OperandId arithmetic() {
    const unsigned bits = code_.bits_of(type_);
    const OperandId word = variable();
    switch (dice_.below(8)) {
      case 0: {
        const char* shift = dice_.pick({"Word#_lshift", "WordS#_rshift", "WordU#_rshift", "Word#_ror"});
        return with(shift, word, dice_.pick({0U, 1U, 2U, bits - 1, dice_.below(bits)}), kWord32);
      }
      case 1: {
        const std::uint64_t divisor = code_.value_of(world_.constant(type_));
        const bool is_safe = divisor != 0 && code_.number(type_, divisor + 1) != code_.number(type_, 0);
        return with(dice_.pick({"WordS#_quot", "WordS#_rem", "WordU#_quot", "WordU#_rem"}), word,
                    is_safe ? divisor : 4);
      }
      case 2: {
        const OperandId other = code_.resize(word, dice_.pick(kWords), dice_.chance(50));
        if (dice_.chance(50))
          world_.observe(
              with(dice_.pick({"WordS#_lt", "WordU#_lt", "Word#_equal"}), other, code_.value_of(constant())));
        return code_.resize(dice_.chance(50) ? other : with("Word#_add", other, 1), type_, dice_.chance(50));
      }
      case 3:
        return dice_.chance(50) ? code_.op(dice_.pick({"Word#_neg", "Word#_notb"}), {word})
                                : code_.resize(test(), type_);
      default:
        return code_.op(
            dice_.pick({"Word#_add", "Word#_add", "Word#_sub", "WordS#_mul", "Word#_andb", "Word#_orb", "Word#_xorb"}),
            pair());
    }
  }

  /// Cuts out, moves and joins runs of bits, as code for packed fields does.
  OperandId bit_fields() {
    const unsigned bits = code_.bits_of(type_);
    OperandId word = variable();
    for (unsigned count = 3 + dice_.below(3); count > 0; --count) {
      const unsigned position = dice_.below(bits);
      const std::uint64_t run = (UINT64_MAX >> (63 - dice_.below(bits))) << (dice_.chance(50) ? 0 : position);
      const bool shifts = count % 2 == 0;
      word = shifts
                 ? with(dice_.pick({"Word#_lshift", "Word#_lshift", "WordU#_rshift", "WordS#_rshift"}), word, position,
                        kWord32)
                 : with(dice_.pick({"Word#_andb", "Word#_andb", "Word#_andb", "Word#_orb", "Word#_xorb"}), word, run);
    }
    world_.observe(word);
    return word;
  }

  OperandId checked(std::string_view operation, const Operands& args) {
    const OperandId result = code_.new_variable(type_);
    const BlockId fits = code_.block("fits");
    code_.arith(result, fmt::format("WordS{}_{}Check", code_.bits_of(type_), operation), args, next_round_, fits);
    code_.start(fits);
    return result;
  }

  /// A counter of its own ends the loop, so the variable that changes need not move one way, or at all.
  void loop(unsigned size) {
    const OperandId changing = code_.copy(variable());
    code_.readable.push_back(changing);
    code_.count_up(code_.number(kWord32, 3), [&](OperandId /*round*/) {
      steps(size);
      const Operands args = {changing, dice_.chance(70) ? code_.number(type_, dice_.pick({1, 1, 2, -1})) : variable()};
      code_.move(changing, dice_.chance(60) ? checked(dice_.pick({"add", "sub"}), args) : code_.op("Word#_add", args));
    });
  }

  void merge(unsigned size) {
    const OperandId merged = code_.new_variable(type_);
    const Action arm = [&] {
      steps(size);
      code_.move(merged, dice_.chance(30) ? constant() : variable());
    };
    code_.if_then(test(), arm, arm);
    code_.readable.push_back(merged);
  }

  void step(unsigned size) {
    const unsigned choice = dice_.below(20);
    if (choice < 6) {
      code_.readable.push_back(choice == 0 ? bit_fields() : arithmetic());
    } else if (choice < 8) {
      code_.readable.push_back(checked(dice_.pick({"add", "add", "sub", "mul"}), pair()));
    } else if (choice < 13) {
      world_.observe(test());
    } else if (choice < 15) {
      world_.observe(variable());
    } else if (choice < 19) {
      merge(size / 2);
    } else {
      loop(size / 3);
    }
  }

  void steps(unsigned size) {
    for (unsigned i = 0; i < size; ++i) dice_.part([&] { step(std::min(size - 1, 8U)); });
  }

  Code& code_;
  Dice& dice_;
  World& world_;
  TypeId type_;
  std::vector<std::uint64_t> landmarks_;
  BlockId next_round_ = kNone;
};

}  // namespace

void sweep(Code& code, Dice& dice, World& world, OperandId opaque_zero) { Sweep(code, dice, world).write(opaque_zero); }

}  // namespace kiloton::fuzz
