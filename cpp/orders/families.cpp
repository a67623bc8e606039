// See families.hpp.
#include "orders/families.hpp"

#include <algorithm>
#include <random>
#include <thread>
#include <utility>

namespace exactpgm::orders {
namespace {

double barred(std::size_t parents) { return kBarred * static_cast<double>(parents + 1); }

}  // namespace

// A table is locked for a few nanoseconds, far less than putting a thread to sleep takes.
class FamilyStore::Hold {
public:
    explicit Hold(HashTable& table) : busy_(table.busy) {
        while (busy_.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
    }
    ~Hold() { busy_.clear(std::memory_order_release); }

private:
    std::atomic_flag& busy_;
};

FamilyStore::FamilyStore(TermsByChild terms, const Rules& rules, const Monitor& monitor)
    : terms_(terms), rules_(rules), monitor_(monitor), keys_(rules.size()), tables_(rules.size()) {
    std::ranges::generate(keys_, std::mt19937_64());
}

std::vector<const Family*> FamilyStore::undominated(int child) const {
    constexpr std::size_t kMostKept = 2000;
    std::vector<const Family*> all, kept;
    for (const HashTable::Slot& slot : tables_[child].generations.front()) {
        const Family* family = slot.family;
        if (family && family->score > kBarred / 2) all.push_back(family);
    }
    std::ranges::sort(all, {}, [](const Family* own) { return std::pair(-own->score, own->key); });
    for (const Family* family : all) {
        const auto is_subset = [&](const Family* better) {
            return std::ranges::includes(family->parents, better->parents);
        };
        const bool has_room = kept.size() < kMostKept || family->parents.empty();
        if (has_room && std::ranges::none_of(kept, is_subset)) kept.push_back(family);
    }
    return kept;
}

void FamilyStore::clear() {
    tables_ = std::deque<HashTable>(rules_.size());
    arena_ = {};
    bytes_ = 0;
}

const Family* FamilyStore::HashTable::get(std::uint64_t key) const {
    const Slots& own = *slots.load(std::memory_order_acquire);
    for (std::size_t place = key;; ++place) {
        const Slot& slot = own[place & (own.size() - 1)];
        const Family* family = slot.family.load(std::memory_order_acquire);
        if (!family || slot.key == key) return family;
    }
}

void FamilyStore::HashTable::put(const Family* family) {
    const auto insert = [this](std::uint64_t key, const Family* added) {
        Slots& own = generations.front();
        std::size_t place = key & (own.size() - 1);
        while (own[place].family) place = (place + 1) & (own.size() - 1);
        own[place].key = key;
        own[place].family.store(added, std::memory_order_release);
    };
    if (const Slots& full = generations.front(); 2 * count++ >= full.size()) {
        generations.emplace_front(2 * full.size());
        for (const Slot& slot : full) {
            if (slot.family) insert(slot.key, slot.family);
        }
        slots.store(&generations.front(), std::memory_order_release);
    }
    insert(family->key, family);
}

scoring::Steps& FamilyStore::Access::steps_of(int child) {
    const scoring::Terms* terms = store_.terms_[child];
    // Where each child has terms of its own, their steps would outweigh the families.
    constexpr std::size_t kMostSteps = 2000;
    if (steps_.size() > kMostSteps) steps_.clear();
    auto& steps = steps_[terms];
    if (!steps) steps = terms->steps();
    if (!steps) steps = std::make_unique<scoring::CursorSteps>(*terms);
    return *steps;
}

std::span<const int> FamilyStore::Access::slots_of(int child, std::span<const int> parents) {
    if (!store_.rules_.is_sparse()) return parents;
    slots_.clear();
    for (const int parent : parents) slots_.push_back(store_.rules_.slot(child, parent));
    return slots_;
}

const Family* FamilyStore::Access::find(int child, std::span<const int> parents) {
    std::uint64_t key = 0;
    for (const int parent : parents) key ^= store_.keys_[parent];
    if (const Family* known = store_.tables_[child].get(key)) return known;
    parents_.assign(parents.begin(), parents.end());
    std::ranges::sort(parents_);
    return create(child, key);
}

const Family* FamilyStore::Access::toggled(const Family* family, int variable) {
    const std::uint64_t key = family->key ^ store_.keys_[variable];
    if (const Family* known = store_.tables_[family->child].get(key)) return known;
    parents_.clear();
    std::ranges::set_symmetric_difference(family->parents, std::span(&variable, 1),
                                          std::back_inserter(parents_));
    return create(family->child, key);
}

const Family* FamilyStore::Access::create(int child, std::uint64_t key) {
    const Rules& rules = store_.rules_;
    const std::size_t size = rules.slots();
    const std::uint8_t allowed = std::ssize(parents_) < rules.limits[child] ? kBackward : 0;
    const int own = rules.slot(child, child);
    merits_.assign(size, allowed);
    if (!rules.is_sparse()) {
        std::ranges::transform(rules.states.subspan(child * size, size), merits_.begin(),
                               [allowed](std::uint8_t state) { return state & allowed; });
    }
    const auto slots = slots_of(child, parents_);
    for (const int slot : slots) merits_[slot] = 0;
    merits_[own] = 0;
    double score = steps_of(child).additions(own, slots, merits_, store_.monitor_);
    if (score == -scoring::kInfinity || std::ssize(parents_) > rules.limits[child])
        score = barred(parents_.size());

    const std::size_t bytes = sizeof(Family) + sizeof(int) * parents_.size() + padded(size);
    merits_.resize(padded(size));
    std::unique_lock lock(store_.arena_mutex_);
    void* room = store_.arena_.allocate(bytes);
    lock.unlock();
    auto* parents = reinterpret_cast<int*>(static_cast<Family*>(room) + 1);
    auto* merits = reinterpret_cast<std::uint8_t*>(std::ranges::copy(parents_, parents).out);
    std::ranges::copy(merits_, merits);
    const auto* family = new (room) Family{child, {parents, parents_.size()}, key, score, merits};

    HashTable& table = store_.tables_[child];
    const Hold hold(table);
    if (const Family* known = table.get(key)) return known;
    table.put(family);
    store_.bytes_ += bytes + 6 * sizeof(HashTable::Slot);
    const scoring::Terms& terms = *store_.terms_[child];
    store_.work_ += static_cast<std::int64_t>(terms.work_of_a_step(parents_.size()) +
                                              terms.work_of_curves(own, parents_.size()));
    return family;
}

int FamilyStore::Access::weakest(const Family* family) {
    int weakest = family->weakest.load(std::memory_order_relaxed);
    if (weakest != Family::kUnknown) return weakest;
    weakest = Family::kNone;
    scores_.resize(family->parents.size());
    if (const int child = family->child; !scores_.empty()) {
        steps_of(child).removals(store_.rules_.slot(child, child), slots_of(child, family->parents),
                                 scores_, store_.monitor_);
    }
    double best = family->score;
    for (std::size_t place = 0; place < scores_.size(); ++place) {
        const int parent = family->parents[place];
        const double score = std::max(scores_[place], barred(scores_.size() - 1));
        if (score >= best && store_.rules_.state(family->child, parent) & kAbsent) {
            best = score;
            weakest = parent;
        }
    }
    family->weakest.store(weakest, std::memory_order_relaxed);
    return weakest;
}

}  // namespace exactpgm::orders
