#include "core/contents.h"

#include <openssl/sha.h>

#include <cstring>

namespace sluice {
namespace {

int holds_script(const Job* job) { return job != nullptr ? 1 : 0; }

// An environment holds secrets, so it goes as soon as the job cannot run again.
int holds_environment(const Job* job) {
  return job != nullptr && (!job->has_ended() || job->record.terms().requeue()) ? 1 : 0;
}

}  // namespace

Contents::Digest Contents::digest_from(std::string_view bytes) {
  Digest digest{};
  std::memcpy(digest.data(), bytes.data(), std::min(bytes.size(), sizeof digest));
  return digest;
}

std::string Contents::add(std::string content) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  SHA256(reinterpret_cast<const unsigned char*>(content.data()), content.size(), hash.data());
  std::string digest{hash.begin(), hash.begin() + sizeof(Digest)};
  if (!holders_.contains(digest_from(digest))) changes_.contents[digest] = std::move(content);
  return digest;
}

void Contents::track(const Job* before, const Job* after) {
  const int script_change = holds_script(after) - holds_script(before);
  const int environment_change = holds_environment(after) - holds_environment(before);
  if (script_change == 0 && environment_change == 0) return;
  const pb::Details details = (after != nullptr ? after : before)->details();
  if (script_change != 0) count(details.script_digest(), script_change);
  if (environment_change != 0) count(details.environment_digest(), environment_change);
}

void Contents::count(const std::string& digest, int change) {
  const auto holders = holders_.try_emplace(digest_from(digest)).first;
  holders->second += static_cast<std::uint32_t>(change);
  if (holders->second > 0) return;
  holders_.erase(holders);
  changes_.contents[digest] = std::nullopt;
}

void Contents::erase_unless_held(const std::string& digest) {
  if (!holders_.contains(digest_from(digest))) changes_.contents[digest] = std::nullopt;
}

}  // namespace sluice
