#include "machine/print.h"

#include <utility>

#include "machine/mir/term_printer.h"
#include "machine/mir/words.h"

namespace kiloton::machine {
namespace mir {
namespace {

template <typename Enum>
constexpr unsigned number(Enum value) {
  return static_cast<unsigned>(value);
}

class Printer : TermPrinter {
 public:
  explicit Printer(const Program& program)
      : TermPrinter(program, Style::File), program_(program), seen_(program.blocks.size()) {}

  std::string print() && {
    name_imports();
    options();
    const std::string head = std::exchange(text, {});
    for (ObjectTypeId id = kFixedObjectTypes; id < program_.object_types.size(); ++id) object_declaration(id);
    for (const CFunctionId id : imports_) import(id);
    for (const StaticObject& object : program_.statics) static_object(object);
    for (const Global& each : program_.globals) global(each);
    for (const Function& each : program_.functions) function(each);
    return std::move(text.insert(0, head + aliases()));
  }

 private:
  /// One C name may have several descriptions, so each gets a name of its own, in the order of first use.
  void name_imports() {
    import_names_.resize(program_.c_functions.size());
    boost::unordered_flat_map<std::string, unsigned> taken;
    for (const Function& each : program_.functions) {
      for (const BlockId id : order_blocks(each)) {
        const Transfer& call = program_.blocks[id].transfer;
        order_.push_back(id);
        if (call.kind != Transfer::Kind::CCall || !import_names_[call.callee].empty()) continue;
        const SymbolId symbol = program_.c_functions[call.callee].symbol;
        const std::string base = symbol == kNone ? "indirect" : program_.symbols[symbol].name;
        const unsigned uses = taken[base]++;
        import_names_[call.callee] = uses == 0 ? base : fmt::format("{}'{}", base, uses);
        imports_.push_back(call.callee);
      }
    }
  }

  /// Reverse postorder, then what cannot be reached.
  std::vector<BlockId> order_blocks(const Function& function) {
    std::vector<BlockId> order;
    for (std::vector<std::pair<BlockId, bool>> pending = {{function.entry(), false}}; !pending.empty();) {
      const auto [id, is_finished] = pending.back();
      pending.pop_back();
      if (is_finished) order.push_back(id);
      if (seen_[id]) continue;
      seen_[id] = true;
      pending.emplace_back(id, true);
      for_each_successor(program_, program_.blocks[id].transfer,
                         [&](BlockId target) { pending.emplace_back(target, false); });
    }
    std::reverse(order.begin(), order.end());
    std::copy_if(function.blocks.begin(), function.blocks.end(), std::back_inserter(order),
                 [&](BlockId id) { return !seen_[id]; });
    return order;
  }

  void options() {
    if (program_.alignment != 8) put("align {}\n", program_.alignment);
    if (program_.handles_signals) text += "signals\n";
    text += "main ";
    name(program_.blocks[program_.main].name);
    text += '\n';
    std::vector<Symbol> symbols = program_.symbols;
    std::sort(symbols.begin(), symbols.end(), [](const Symbol& a, const Symbol& b) { return a.name < b.name; });
    for (const Symbol& symbol : symbols) {
      if (symbol.scope == Symbol::Scope::External) continue;
      put("{} ", kScopeWords[number(symbol.scope)]);
      name(symbol.name);
      text += '\n';
    }
    if (!program_.source_maps) return;
    for (const std::string& source_name : program_.source_maps->names) {
      text += "source_name ";
      quoted(source_name);
      text += '\n';
    }
    for (const auto& source : program_.source_maps->sources) put("source {}, {}\n", source.name, source.successor_seq);
    for (const auto& seq : program_.source_maps->seqs) put("source_seq ({})\n", fmt::join(seq, ", "));
  }

  void object_declaration(ObjectTypeId id) {
    const ObjectType& object = program_.object_types[id];
    put("{} ", kObjectWords[number(object.kind)]);
    object_type(id);
    text += '(';
    separated(object.fields, [&](const Field& field) {
      if (field.is_mutable) text += "mut ";
      type(field.type);
    });
    text += ')';
    if (object.has_identity != object.is_mutable()) text += object.has_identity ? " identity" : " shareable";
    text += '\n';
  }

  void c_value(TypeId id, CType c_type) {
    if (c_type.is_signed) text += "signed ";
    type(id);
  }

  void import(CFunctionId id) {
    const CFunction& function = program_.c_functions[id];
    text += "import ";
    name(import_names_[id]);
    if (function.symbol == kNone) {
      text += " = *";
    } else if (const std::string& own = program_.symbols[function.symbol].name; own != import_names_[id]) {
      text += " = ";
      name(own);
    }
    text += '(';
    std::size_t position = 0;
    const std::size_t first = function.args.size() - function.c_args.size();
    separated(function.args, [&](TypeId arg) {
      c_value(arg, position < first ? CType{} : function.c_args[position - first]);
      ++position;
    });
    text += ')';
    if (function.result != kUnit) {
      text += " -> ";
      c_value(function.result, function.c_result.value_or(CType{}));
    }
    unsigned flags = function.flags;
    for (const auto& [word, mask] : kFlagWords) {
      if ((flags & mask) != mask) continue;
      put(" {}", word);
      flags &= ~mask;
    }
    if (function.bytes_needed != kNone) put(" needs {}", function.bytes_needed);
    if (function.ensures_bytes_free != kNone) put(" ensures {}", function.ensures_bytes_free);
    text += '\n';
  }

  /// A value or kNone for each field of each element, unless some value is only part of a field or most are missing.
  static std::optional<std::vector<OperandId>> by_field(const ObjectType& object, std::uint64_t length,
                                                        std::span<const Init> inits) {
    if (object.kind == ObjectType::Kind::Sequence && length > inits.size()) return std::nullopt;
    std::vector<OperandId> values(length * object.fields.size(), kNone);
    for (const Init& init : inits) {
      const Field* field = object.field_at(init.offset % object.bytes);
      if (field->type != init.type) return std::nullopt;
      values[init.offset / object.bytes * object.fields.size() + (field - object.fields.data())] = init.value;
    }
    return values;
  }

  void listed_contents(const ObjectType& object, const std::vector<OperandId>& values) {
    const std::size_t count = object.fields.size();
    const bool is_sequence = object.kind == ObjectType::Kind::Sequence;
    const bool has_tuples = is_sequence && count > 1;
    text += is_sequence ? '[' : '(';
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (i != 0) text += ", ";
      if (has_tuples && i % count == 0) text += '(';
      values[i] == kNone ? put("_") : operand(values[i], object.fields[i % count].type);
      if (has_tuples && i % count == count - 1) text += ')';
    }
    text += is_sequence ? ']' : ')';
  }

  void contents(ObjectTypeId id, std::uint64_t length, Range<Init> inits) {
    const ObjectType& object = program_.object_types[id];
    object_type(id);
    if (const auto values = by_field(object, length, program_[inits])) return listed_contents(object, *values);
    if (object.kind == ObjectType::Kind::Sequence) put(" length {}", static_cast<std::int64_t>(length));
    if (inits.count == 0) return;
    text += " {";
    separated(program_[inits], [&](const Init& init) {
      put("{}: ", init.offset);
      type(init.type);
      text += " = ";
      operand(init.value, init.type);
    });
    text += '}';
  }

  void static_object(const StaticObject& object) {
    text += "static ";
    if (object.heap != heap_for(program_, program_.object_types[object.type]))
      put("{} ", kHeapWords[number(object.heap)]);
    name(object.name);
    text += " = ";
    if (object.bytes.empty()) {
      contents(object.type, object.length, object.inits);
    } else {
      if (object.type != kString) object_type(object.type);
      quoted(object.bytes);
    }
    text += '\n';
  }

  void global(const Global& global) {
    text += "global ";
    name(global.name);
    text += ": ";
    type(global.type);
    text += " = ";
    operand(global.initial, global.type);
    text += '\n';
  }

  /// `wanted` maps a position to the type that the reader expects there.
  template <typename Wanted>
  void operands(Range<OperandId> list, const Wanted& wanted) {
    std::size_t position = 0;
    separated(program_[list], [&](OperandId id) { operand(id, wanted(position++)); });
  }

  template <typename Wanted>
  void arguments(Range<OperandId> list, const Wanted& wanted) {
    text += '(';
    operands(list, wanted);
    text += ')';
  }

  static TypeId anything(std::size_t /*position*/) { return kNone; }

  void function(const Function& function) {
    const Block& entry = program_.blocks[function.entry()];
    const Exits& exits = program_.exits[entry.exits];
    forget_variables();
    text += "\nfunc ";
    name(entry.name);
    arguments(entry.params, anything);
    if (!exits.results.empty()) text += " -> ";
    separated(exits.results, [&](TypeId result) { type(result); });
    put("{}{} {{\n", exits.returns ? "" : " noreturn", exits.raises ? "" : " noraise");
    const auto order = std::span(order_).subspan(printed_blocks_, function.blocks.size());
    printed_blocks_ += order.size();
    for (std::size_t i = 0; i < order.size(); ++i) {
      const Block& block = program_.blocks[order[i]];
      if (i != 0) header(block);
      for (const Statement& each : program_[block.statements]) statement(each);
      const bool falls_through =
          block.transfer.kind == Transfer::Kind::Goto && i + 1 < order.size() && block.transfer.next == order[i + 1];
      if (!falls_through) transfer(block.transfer, exits);
    }
    text += "}\n";
  }

  void header(const Block& block) {
    if (block.kind != BlockKind::Jump) put("{} ", kBlockWords[number(block.kind)]);
    name(block.name);
    if (block.params.count != 0) arguments(block.params, anything);
    if (block.source_seq != kNone) put(" source {}", block.source_seq);
    text += ":\n";
  }

  void inline_asm(const Statement& statement) {
    const InlineAsm& code = program_.inline_asms[statement.id];
    text += "asm ";
    quoted(code.text);
    text += " (";
    std::size_t position = 0;
    separated(program_[statement.args], [&](OperandId id) {
      put("{} ", kConstraintWords[number(code.constraints[position++])]);
      operand(id);
    });
    text += ')';
    if (code.clobbers.empty()) return;
    text += " clobbers (";
    separated(code.clobbers, [&](const std::string& clobber) { quoted(clobber); });
    text += ')';
  }

  void allocation(const Statement& statement) {
    text += "new ";
    const Operand* length = statement.args.count == 0 ? nullptr : &program_.operands[program_[statement.args][0]];
    if (length == nullptr || length->kind == Operand::Kind::Constant) {
      return contents(statement.id, length == nullptr ? 1 : length->value, statement.inits);
    }
    object_type(statement.id);
    text += " length ";
    operand(program_[statement.args][0]);
  }

  void statement(const Statement& statement) {
    text += '\t';
    if (statement.destination != kNone) {
      destination(statement.destination);
      text += " = ";
    }
    switch (statement.kind) {
      case Statement::Kind::Move:
        operand(program_[statement.args][0], program_.operands[statement.destination].type);
        break;
      case Statement::Kind::Primitive:
        text += primitives()[statement.id].name;
        arguments(statement.args, [&](std::size_t i) { return primitives()[statement.id].arguments[i]; });
        break;
      case Statement::Kind::New:
        allocation(statement);
        break;
      case Statement::Kind::Asm:
        inline_asm(statement);
        break;
    }
    if (statement.destination != kNone) assigned(statement.destination);
    text += '\n';
  }

  void target(std::string_view before, BlockId id, BlockId likely = kNone) {
    text += before;
    if (id == likely) text += "likely ";
    name(program_.blocks[id].name);
  }

  void switch_on(const Transfer& transfer) {
    const OperandId test = program_[transfer.args][0];
    const auto cases = program_[transfer.cases];
    const bool has_default = transfer.next != kNone;
    const auto is_case = [&](std::size_t i) { return std::cmp_equal(program_.operands[cases[i].value].value, i); };
    const bool is_if = program_.type_of(test).bits == 32 && cases.size() == (has_default ? 1 : 2) && is_case(0) &&
                       (has_default || is_case(1));
    text += is_if ? "if " : "switch ";
    operand(test);
    if (is_if) {
      target(" then ", has_default ? transfer.next : cases[1].target, transfer.likely);
      return target(" else ", cases[0].target, transfer.likely);
    }
    text += " {";
    separated(cases, [&](const Case& each) {
      operand(each.value, program_.operands[test].type);
      target(" -> ", each.target, transfer.likely);
    });
    if (has_default) target(cases.empty() ? "else -> " : ", else -> ", transfer.next, transfer.likely);
    text += '}';
  }

  void transfer(const Transfer& transfer, const Exits& exits) {
    text += '\t';
    switch (transfer.kind) {
      case Transfer::Kind::Goto:
        target("goto ", transfer.next);
        break;
      case Transfer::Kind::Switch:
        switch_on(transfer);
        break;
      case Transfer::Kind::Call:
        target(transfer.next == kNone ? "tail " : "call ", transfer.callee);
        arguments(transfer.args, [&](std::size_t i) {
          return program_.operands[program_[program_.blocks[transfer.callee].params][i]].type;
        });
        if (transfer.next != kNone) target(" then ", transfer.next);
        if (transfer.handler != kNone) target(" catch ", transfer.handler);
        break;
      case Transfer::Kind::CCall:
        text += "ccall ";
        name(import_names_[transfer.callee]);
        arguments(transfer.args, [&](std::size_t i) { return program_.c_functions[transfer.callee].args[i]; });
        transfer.next == kNone ? put(" noreturn") : target(" then ", transfer.next);
        break;
      case Transfer::Kind::Return:
        text += transfer.args.count == 0 ? "return" : "return ";
        operands(transfer.args, [&](std::size_t i) { return exits.results[i]; });
        break;
      case Transfer::Kind::Raise:
        text += transfer.args.count == 0 ? "raise" : "raise ";
        operands(transfer.args, anything);
        break;
      case Transfer::Kind::Trap:
      case Transfer::Kind::Unreachable:
        text += transfer.kind == Transfer::Kind::Trap ? "trap" : "unreachable";
        break;
    }
    text += '\n';
  }

  const Program& program_;
  std::vector<bool> seen_;
  std::vector<BlockId> order_;  // of the blocks of all functions
  std::size_t printed_blocks_ = 0;
  std::vector<std::string> import_names_;
  std::vector<CFunctionId> imports_;
};

}  // namespace
}  // namespace mir

std::string print_mir(const Program& program) { return mir::Printer(program).print(); }

}  // namespace kiloton::machine
