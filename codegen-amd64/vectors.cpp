// Each step of a kernel has an xmm register of its own, and each access an integer register for its address. One trip
// covers kKernelBytes, 16 at a time. xmm15 is scratch.

#include "codegen-amd64/vectors.h"

#include <array>
#include <string>
#include <string_view>

#include "ssa/text.h"

namespace kiloton::amd64 {
namespace {

using ssa::Kernel;
using ssa::Op;
using ssa::put;
using ssa::Type;

constexpr int kVectorBytes = 16;
constexpr std::size_t kFirstVector = 4;  // Those below are left for arguments.
constexpr std::size_t kMostVectors = 11;
constexpr std::size_t kMostRealArguments = kFirstVector;
constexpr std::size_t kMostArguments = 8;
constexpr std::string_view kAddressRegisters[] = {"rdx", "rsi", "rdi"};

/// By lane type. Empty where SSE2 has none.
std::string_view mnemonic(Op op, Type lane) {
  using Row = std::array<std::string_view, 7>;
  const auto row = [&]() -> Row {
    // clang-format off
    switch (op) {
      case Op::Add: return {"paddb", "paddw", "paddd", "paddq"};
      case Op::Sub: return {"psubb", "psubw", "psubd", "psubq"};
      case Op::Mul: return {"", "pmullw"};
      case Op::And: return {"pand", "pand", "pand", "pand"};
      case Op::Or: return {"por", "por", "por", "por"};
      case Op::Xor: return {"pxor", "pxor", "pxor", "pxor"};
      case Op::Shl: return {"", "psllw", "pslld", "psllq"};
      case Op::ShrU: return {"", "psrlw", "psrld", "psrlq"};
      case Op::ShrS: return {"", "psraw", "psrad"};
      case Op::FAdd: return {"", "", "", "", "", "addps", "addpd"};
      case Op::FSub: return {"", "", "", "", "", "subps", "subpd"};
      case Op::FMul: return {"", "", "", "", "", "mulps", "mulpd"};
      case Op::FDiv: return {"", "", "", "", "", "divps", "divpd"};
      default: return {};
    }
    // clang-format on
  };
  return row()[static_cast<unsigned>(lane)];
}

class KernelWriter {
 public:
  explicit KernelWriter(const Kernel& kernel)
      : kernel_(kernel), size_(bytes_of(kernel.lane)), add_(mnemonic(Op::Add, kernel.lane)) {}

  std::optional<ssa::InlineAsm> write() {
    if (kernel_.has_result) put(before_, "pxor {0}, {0}\n\t", sum_ = new_vector());
    for (const Kernel::Step& step : kernel_.steps) {
      vectors_.push_back(step.op == Op::Store || step.op == Op::Return ? "" : new_vector());
      if (!write_step(step, vectors_.back())) return std::nullopt;
    }
    const bool has_many_reals =
        is_real(kernel_.lane) && kernel_.arguments.size() - 1 - 2 * addresses_ > kMostRealArguments;
    if (vector_count_ > kMostVectors || kernel_.arguments.size() > kMostArguments || has_many_reals)
      return std::nullopt;
    code_.clobbers.emplace_back("rcx");
    code_.arguments.assign(kernel_.arguments.size(), ssa::InlineAsm::Constraint::Register);
    put(code_.text, "{}movq {}, %%rcx\n\t.p2align 4\n1:\t", before_, argument(0));
    for (int part = 0; part < ssa::kKernelBytes / kVectorBytes; ++part)
      code_.text += fmt::format(fmt::runtime(body_), part * kVectorBytes, size_ - (part + 1) * kVectorBytes);
    put(code_.text, "{}subq ${}, %%rcx\n\tjne 1b", advance_, ssa::kKernelBytes);
    if (kernel_.has_result) write_total();
    return code_;
  }

 private:
  std::string argument(std::size_t index) const { return fmt::format("%{}", index + (kernel_.has_result ? 1 : 0)); }

  std::string new_vector() {
    code_.clobbers.push_back(fmt::format("xmm{}", kFirstVector + vector_count_++));
    return "%%" + code_.clobbers.back();
  }

  void broadcast(const std::string& from, const std::string& to) {
    if (size_ < 4)
      put(before_, "movz{}l {}, %%ecx\n\timull ${}, %%ecx\n\t", size_ == 1 ? 'b' : 'w', from,
          size_ == 1 ? 0x01010101 : 0x00010001);
    put(before_, "{} {}, {}\n\t",
        is_real(kernel_.lane) ? "movaps"
        : size_ == 8          ? "movq"
                              : "movd",
        size_ < 4 ? "%%ecx" : from, to);
    put(before_, "pshufd ${0}, {1}, {1}\n\t", size_ == 8 ? 0x44 : 0, to);
  }

  /// Starts a vector below the first, since each use adds first.
  bool write_counter(const Kernel::Step& step, const std::string& to) {
    if (size_ < 4) return false;
    const int lanes = kVectorBytes / size_;
    const std::string stride = new_vector();
    broadcast(argument(step.argument), to);
    put(before_, "pxor {0}, {0}\n\t", stride);
    for (int lane = lanes - 1; lane >= 0; --lane) {
      put(before_, "mov{0} ${1}, %%{2}\n\tmov{3} %%{2}, %%xmm15\n\tpslldq ${4}, {5}\n\tpor %%xmm15, {5}\n\t",
          size_ == 8 ? 'q' : 'l', lane - lanes, size_ == 8 ? "rcx" : "ecx", size_ == 8 ? 'q' : 'd', size_, stride);
    }
    put(before_, "{} {}, {}\n\tmovl ${}, %%ecx\n\t", add_, stride, to, lanes);
    broadcast(size_ == 8 ? "%%rcx" : "%%ecx", stride);
    put(body_, "{} {}, {}\n\t", add_, stride, to);
    return true;
  }

  /// In the body, {0} is the offset of a vector on the way up and {1} on the way down.
  bool write_access(const Kernel::Step& step, const std::string& to) {
    const bool descends = step.imm < 0;
    if (addresses_ == std::size(kAddressRegisters) || (descends && size_ < 4)) return false;
    const std::string& address = code_.clobbers.emplace_back(kAddressRegisters[addresses_++]);
    put(before_, "leaq ({},{}), %%{}\n\t", argument(step.argument), argument(step.argument + 1), address);
    put(advance_, "{}q ${}, %%{}\n\t", descends ? "sub" : "add", ssa::kKernelBytes, address);
    if (step.op == Op::Store) put(body_, "movups {}, {{0}}(%%{})\n\t", vectors_[step.left], address);
    if (step.op == Op::Load) put(body_, "movups {{{}}}(%%{}), {}\n\t", descends ? 1 : 0, address, to);
    if (descends) put(body_, "pshufd ${0}, {1}, {1}\n\t", size_ == 8 ? 0x4E : 0x1B, to);
    return true;
  }

  bool write_step(const Kernel::Step& step, const std::string& to) {
    if (step.op == Op::Copy) return write_counter(step, to);
    if (step.op == Op::Load || step.op == Op::Store) return write_access(step, to);
    if (step.op == Op::Param) {
      broadcast(argument(step.argument), to);
      return true;
    }
    if (step.op == Op::Return) {
      put(body_, "{} {}, {}\n\t", add_, vectors_[step.left], sum_);
      return size_ >= 4;
    }
    const std::string right = step.right == ssa::kNone ? fmt::format("${}", step.imm) : vectors_[step.right];
    put(body_, "movaps {0}, {1}\n\t{2} {3}, {1}\n\t", vectors_[step.left], to, mnemonic(step.op, kernel_.lane), right);
    return !mnemonic(step.op, kernel_.lane).empty();
  }

  void write_total() {
    for (int shift = kVectorBytes / 2; shift >= size_; shift /= 2) {
      put(code_.text, "\n\tmovaps {0}, %%xmm15\n\tpsrldq ${1}, %%xmm15\n\t{2} %%xmm15, {0}", sum_, shift, add_);
    }
    put(code_.text, "\n\tmov{} {}, %0", size_ == 8 ? 'q' : 'd', sum_);
  }

  const Kernel& kernel_;
  int size_;
  std::string_view add_;
  ssa::InlineAsm code_;
  std::string before_;
  std::string body_;
  std::string advance_;
  std::string sum_;
  std::vector<std::string> vectors_;
  std::size_t vector_count_ = 0;
  std::size_t addresses_ = 0;
};

}  // namespace

std::optional<ssa::InlineAsm> vectorize(const Kernel& kernel) { return KernelWriter(kernel).write(); }

}  // namespace kiloton::amd64
