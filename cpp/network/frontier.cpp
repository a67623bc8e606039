#include "network/frontier.hpp"

#include <algorithm>
#include <utility>

namespace exactpgm::network {
namespace {

constexpr std::size_t kMostRoom = 300 << 20, kMostInOrder = 4000;

}  // namespace

Frontier::Frontier(Findings& findings, Resources& resources)
    : findings_(findings),
      resources_(resources),
      room_(std::min(resources.memory / 8, kMostRoom)),
      busy_(resources.threads, kInfinity) {}

void Frontier::push(Node node) {
    const std::scoped_lock lock(mutex_);
    if (bytes_ + node.relaxation.bytes() > room_ / 4) node.relaxation.shed_inverse();
    const std::size_t bytes = node.relaxation.bytes();
    open_.push_back({std::move(node), bytes});
    bytes_ += bytes;
    if (bytes_ > resources_.memory / 2) resources_.out_of_memory = true;
}

std::optional<Node> Frontier::pop(int worker) {
    const std::scoped_lock lock(mutex_);
    if (open_.empty()) return std::nullopt;
    const auto bound_of = [](const Entry& entry) { return entry.node.relaxation.bound(); };
    auto next = std::ranges::min_element(open_, {}, bound_of);
    findings_.raise_bound(std::min(bound_of(*next), std::ranges::min(busy_)));
    if (bytes_ > room_ || open_.size() > kMostInOrder) next = std::prev(open_.end());
    busy_[worker] = bound_of(*next);
    bytes_ -= next->bytes;
    Node node = std::move(next->node);
    open_.erase(next);
    return node;
}

void Frontier::finish(int worker) {
    const std::scoped_lock lock(mutex_);
    busy_[worker] = kInfinity;
}

bool Frontier::exhausted() {
    const std::scoped_lock lock(mutex_);
    return open_.empty() && std::ranges::min(busy_) == kInfinity;
}

}  // namespace exactpgm::network
