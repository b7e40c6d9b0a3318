#include "wire/frames.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <unistd.h>

#include <array>

#include "base/files.h"
#include "wire/command.pb.h"

namespace sluice {
namespace {

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    EXPECT_EQ(::pipe(ends.data()), 0);
    out = Descriptor{ends[0]};
    in = Descriptor{ends[1]};
  }
  Descriptor out, in;
};

TEST(Frames, ArriveWholeHoweverTheStreamIsCut) {
  EXPECT_TRUE(rc::check([](const std::vector<std::uint16_t>& sizes) {
    std::string stream;
    for (const std::uint16_t size : sizes) {
      pb::Reply reply;
      reply.set_script(std::string(size, 'x'));
      append_frame(stream, reply);
    }
    const Pipe pipe;
    FrameReader reader;
    std::vector<std::uint16_t> received;
    for (std::string_view rest = stream; !rest.empty();) {
      const std::string_view piece = rest.substr(0, *rc::gen::resize(100, rc::gen::inRange<std::size_t>(1, 4096)));
      rest.remove_prefix(piece.size());
      RC_ASSERT(write_all(pipe.in.get(), piece) && reader.fill(pipe.out.get()) == FrameReader::Status::kRead);
      while (const auto frame = reader.next().value()) {
        pb::Reply reply;
        RC_ASSERT(parse_frame(*frame, reply));
        received.push_back(static_cast<std::uint16_t>(reply.script().size()));
      }
    }
    RC_ASSERT(received == sizes);
  }));
}

TEST(Frames, ALengthPastTheLimitIsRefusedBeforeItsBytesArrive) {
  const Pipe pipe;
  FrameReader reader;
  ASSERT_TRUE(write_all(pipe.in.get(), "\xff\xff\xff\x7f"));
  reader.fill(pipe.out.get());
  EXPECT_TRUE(reader.next().error().message.contains("larger than the limit"));
}

}  // namespace
}  // namespace sluice
