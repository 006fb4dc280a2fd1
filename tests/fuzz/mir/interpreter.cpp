#include "tests/fuzz/mir/interpreter.h"

#include <fmt/format.h>

#include <bit>
#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cfenv>
#include <cstring>
#include <stdexcept>

#include "tests/fuzz/mir/reference_primitives.h"

namespace kiloton::fuzz {

using namespace machine;

namespace {

using Word = std::uint64_t;
using Words = boost::container::small_vector<Word, 4>;

constexpr Word kPrefixBytes = -kCounterOffset;
constexpr unsigned kOffsetBits = 32;  // an address is the number of an object, then an offset within it

class Interpreter {
 public:
  explicit Interpreter(const Program& program) : program_(program), objects_(1) {
    for (const StaticObject& object : program.statics) statics_.push_back(allocate(object.type, object.length));
    for (std::size_t i = 0; i < statics_.size(); ++i) {
      const StaticObject& object = program.statics[i];
      object.bytes.copy(bytes_at(statics_[i], object.bytes.size()), object.bytes.size());
      initialize(statics_[i], object.inits);
    }
    for (const Global& global : program.globals) globals_.push_back(read(global.initial));
  }

  std::optional<std::string> run(std::size_t step_limit) {
    activations_.emplace_back();
    for (BlockId id = program_.main; id != kNone;) {
      const Block& block = program_.blocks[id];
      if (step_limit <= block.statements.count) return std::nullopt;
      step_limit -= block.statements.count + 1;
      for (const Statement& statement : program_[block.statements]) execute(statement);
      id = follow(block.transfer);
    }
    return output_;
  }

 private:
  struct Activation {
    boost::unordered_flat_map<Word, Word> variables;
    const Transfer* call = nullptr;  // that it is waiting on
  };

  static void require(bool holds, const char* fault) {
    if (!holds) throw std::domain_error(fault);
  }

  char* bytes_at(Word address, Word size) {
    std::string& object = objects_.at(address >> kOffsetBits);
    const Word offset = low_bits(address, kOffsetBits);
    require(offset + size <= object.size(), "an access lies outside its object");
    return &object[offset];
  }

  Word load(Word address, Word size) {
    Word value = 0;
    std::memcpy(&value, bytes_at(address, size), size);
    return value;
  }

  void store(Word address, Word size, Word value) { std::memcpy(bytes_at(address, size), &value, size); }

  Word allocate(ObjectTypeId id, Word length) {
    const ObjectType& type = program_.object_types[id];
    const Word address = (objects_.size() << kOffsetBits) + kPrefixBytes;
    objects_.emplace_back(kPrefixBytes + length * type.bytes, '\0');
    store(address + kHeaderOffset, sizeof(Word), header_of(id));
    store(address + kLengthOffset, sizeof(Word), length);
    return address;
  }

  void initialize(Word object, Range<Init> inits) {
    for (const Init& init : program_[inits]) {
      store(object + init.offset, program_.types[init.type].bytes(), read(init.value));
    }
  }

  Word tag_of(Word object) { return load(object + kHeaderOffset, sizeof(Word)) / 2; }

  Word key_of(const Operand& variable) const {
    require(variable.kind == Operand::Kind::Temporary, "the interpreter does not know this kind of operand");
    return variable.value * kClassCount + static_cast<Word>(class_of(program_.types[variable.type]));
  }

  Word address_of(const Operand& memory) {
    return read(memory.base) + (memory.index == kNone ? 0 : read(memory.index) * memory.scale) + memory.value;
  }

  Word read(OperandId id) {
    const Operand& operand = program_.without_casts(id);
    if (operand.is_memory()) return load(address_of(operand), program_.types[operand.type].bytes());
    switch (operand.kind) {
      case Operand::Kind::Constant:
      case Operand::Kind::Symbol:
      case Operand::Kind::GcState:
        return operand.value;
      case Operand::Kind::Global:
        return globals_.at(operand.value);
      case Operand::Kind::Static:
        return statics_[operand.value];
      default:
        return activations_.back().variables.at(key_of(operand));
    }
  }

  Words read_all(Range<OperandId> operands) {
    Words values;
    for (const OperandId id : program_[operands]) values.push_back(read(id));
    return values;
  }

  void write(OperandId id, Word value) {
    const Operand& place = program_.without_casts(id);
    if (place.is_memory()) return store(address_of(place), program_.types[place.type].bytes(), value);
    (place.kind == Operand::Kind::Global ? globals_[place.value] : activations_.back().variables[key_of(place)]) =
        value;
  }

  Word apply(const Primitive& primitive, const Words& args) {
    if (primitive.operation == Operation::Tag) return tag_of(args[0]);
    if (primitive.operation != Operation::CopyElements)
      return evaluate(program_, primitive, {args.data(), args.size()});
    const Word size = program_.object_types[tag_of(args[0])].bytes;
    const Word total = args[4] * size;
    std::memmove(bytes_at(args[0] + args[1] * size, total), bytes_at(args[2] + args[3] * size, total), total);
    return 0;
  }

  void execute(const Statement& statement) {
    const Words args = read_all(statement.args);
    Word value = 0;
    if (statement.kind == Statement::Kind::Move) {
      value = args[0];
    } else if (statement.kind == Statement::Kind::New) {
      value = allocate(statement.id, args.empty() ? 1 : args[0]);
      initialize(value, statement.inits);
    } else {
      require(statement.kind == Statement::Kind::Primitive, "the interpreter cannot run assembly");
      value = apply(primitives()[statement.id], args);
    }
    if (statement.destination != kNone) write(statement.destination, value);
  }

  /// Knows the conversions %lx, %x and %a.
  void print(std::span<const Word> args) {
    std::string_view format = bytes_at(args[0], 1);
    for (const Word arg : args.subspan(1)) {
      const std::size_t end = format.find_first_of("xa", format.find('%'));
      output_ += format.substr(0, format.find('%'));
      output_ += format.at(end) == 'x' ? fmt::format("{:x}", arg) : fmt::format("{:a}", std::bit_cast<double>(arg));
      format.remove_prefix(end + 1);
    }
    output_ += format;
  }

  Word call_c(const CFunction& callee, std::span<const Word> args) {
    const std::string& name = program_.symbols.at(callee.symbol == kNone ? args[0] : callee.symbol).name;
    if (callee.symbol == kNone) args = args.subspan(1);
    if (name == "llabs") return std::llabs(static_cast<std::int64_t>(args[0]));
    if (name == "fesetround") return std::fesetround(static_cast<int>(args[0]));
    if (name == "printf") print(args);
    require(name == "printf" || name == "fflush" || name == "GC_collect",
            "the interpreter does not know this C function");
    return 0;
  }

  BlockId enter(BlockId block, const Words& values) {
    const auto params = program_[program_.blocks[block].params];
    for (std::size_t i = 0; i < params.size(); ++i) write(params[i], values.at(i));
    return block;
  }

  /// Gives the next block, or kNone at the end of the program.
  BlockId follow(const Transfer& transfer) {
    const Words args = read_all(transfer.args);
    switch (transfer.kind) {
      case Transfer::Kind::Goto:
        return enter(transfer.next, args);
      case Transfer::Kind::Switch:
        for (const Case& each : program_[transfer.cases]) {
          if (read(each.value) == args[0]) return each.target;
        }
        require(transfer.next != kNone, "no case of a switch matches");
        return transfer.next;
      case Transfer::Kind::CCall:
        return enter(transfer.next, {call_c(program_.c_functions[transfer.callee], {args.data(), args.size()})});
      case Transfer::Kind::Call:
        activations_.back().call = &transfer;
        if (transfer.next == kNone) activations_.pop_back();
        activations_.emplace_back();
        return enter(transfer.callee, args);
      case Transfer::Kind::Return:
        activations_.pop_back();
        return activations_.empty() ? kNone : enter(activations_.back().call->next, args);
      case Transfer::Kind::Raise:
        do {
          activations_.pop_back();
          require(!activations_.empty(), "an exception is not handled");
        } while (activations_.back().call->handler == kNone);
        return enter(activations_.back().call->handler, args);
      default:
        throw std::domain_error("the program reached a trap");
    }
  }

  const Program& program_;
  std::vector<std::string> objects_;
  Words statics_;
  Words globals_;
  std::vector<Activation> activations_;
  std::string output_;
};

}  // namespace

std::optional<std::string> interpret(const Program& program, std::size_t step_limit) {
  std::optional<std::string> output = Interpreter(program).run(step_limit);
  std::fesetround(FE_TONEAREST);
  return output;
}

}  // namespace kiloton::fuzz
