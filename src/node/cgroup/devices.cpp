#include "node/cgroup/devices.h"

#include <fcntl.h>
#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>
#include <cstring>

namespace sluice::cgroup {
namespace {

// The program gets a bpf_cgroup_dev_ctx in register 1, and leaves 1 in register 0 to allow the access.
std::vector<bpf_insn> filter_for(const Devices& devices) {
  constexpr std::uint8_t kType = BPF_REG_2;
  constexpr std::uint8_t kMajor = BPF_REG_3;
  constexpr std::uint8_t kMinor = BPF_REG_4;
  std::vector<bpf_insn> program;
  const auto load = [&](std::uint8_t target, std::int16_t offset) {
    program.push_back({.code = BPF_LDX | BPF_MEM | BPF_W, .dst_reg = target, .src_reg = BPF_REG_1, .off = offset});
  };
  const auto skip_unless = [&](std::uint8_t source, std::uint32_t value, std::int16_t instructions) {
    program.push_back({.code = BPF_JMP | BPF_JNE | BPF_K,
                       .dst_reg = source,
                       .off = instructions,
                       .imm = static_cast<std::int32_t>(value)});
  };
  const auto answer = [&](bool allows) {
    program.push_back({.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = allows ? 1 : 0});
    program.push_back({.code = BPF_JMP | BPF_EXIT});
  };

  // The upper half of access_type says how the device is to be used.
  load(kType, offsetof(bpf_cgroup_dev_ctx, access_type));
  program.push_back({.code = BPF_ALU | BPF_AND | BPF_K, .dst_reg = kType, .imm = 0xffff});
  load(kMajor, offsetof(bpf_cgroup_dev_ctx, major));
  load(kMinor, offsetof(bpf_cgroup_dev_ctx, minor));
  for (const pb::Confinement::Device& device : devices) {
    skip_unless(kType, device.is_block() ? BPF_DEVCG_DEV_BLOCK : BPF_DEVCG_DEV_CHAR, 4);
    skip_unless(kMajor, device.major_number(), 3);
    skip_unless(kMinor, device.minor_number(), 2);
    answer(false);
  }
  answer(true);
  return program;
}

// The kernel wants all that a command does not use to be zero.
template <class Fill>
int bpf(bpf_cmd command, Fill fill) {
  bpf_attr attributes;
  std::memset(&attributes, 0, sizeof attributes);
  fill(attributes);
  return static_cast<int>(::syscall(SYS_bpf, command, &attributes, sizeof attributes));
}

Result<> attach_filter(const Group& group, const Devices& devices) {
  const std::vector<bpf_insn> instructions = filter_for(devices);
  const Descriptor program{bpf(BPF_PROG_LOAD, [&](bpf_attr& load) {
    load.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
    load.insns = reinterpret_cast<std::uintptr_t>(instructions.data());
    load.insn_cnt = static_cast<std::uint32_t>(instructions.size());
    load.license = reinterpret_cast<std::uintptr_t>("");
  })};
  if (!program) return fail_errno("cannot load a device filter");
  TRY_ASSIGN(const Descriptor folder, open_file(group.folder(), O_RDONLY | O_DIRECTORY));
  const int status = bpf(BPF_PROG_ATTACH, [&](bpf_attr& attach) {
    attach.target_fd = static_cast<std::uint32_t>(folder.get());
    attach.attach_bpf_fd = static_cast<std::uint32_t>(program.get());
    attach.attach_type = BPF_CGROUP_DEVICE;
    // The filters of the groups above still apply, and those below can only deny more.
    attach.attach_flags = BPF_F_ALLOW_MULTI;
  });
  if (status != 0) return fail_errno(format("cannot attach a device filter to {}", group.folder()));
  return {};
}

}  // namespace

Result<> deny_devices(const Group& group, bool is_unified, const Devices& devices) {
  if (is_unified) return attach_filter(group, devices);
  for (const pb::Confinement::Device& device : devices) {
    TRY(group.write("devices.deny", format("{} {}:{} rwm", device.is_block() ? 'b' : 'c', device.major_number(),
                                           device.minor_number())));
  }
  return {};
}

}  // namespace sluice::cgroup
