#include "chain/growth/menu.hpp"

#include <algorithm>
#include <cmath>

namespace exactpgm::chain::growth {
namespace {

int power(int base, int exponent) { return exponent ? base * power(base, exponent - 1) : 1; }

// By node v, boundary and other node u: the cost of the statements about v and u that are connected
// because u is in the boundary, or assumed to be connected to an unobserved member of it.
std::vector<Units> connection_costs(const Cube& cube, Kernel kernel) {
    const int size = cube.size;
    std::vector<Units> costs(size * size << size);
    if (!cube.digits) return costs;
    Rows reached(only(size));
    vectorised(kernel, [&] {
        for (int chunk = 0; chunk < cube.chunks; ++chunk) {
            for (int u : Members(below(size) & Cube::live(chunk))) {
                for (Set boundary = 1; boundary < only(size); ++boundary) {
                    const int last = first_of(boundary);
                    const auto through =
                        cube.assumed[chunk * cube.pairs + pair_index(last, u)].words &
                        ~cube.observed[chunk * size + last].words;
                    reached[boundary].words =
                        last == u ? ~Bits::Vector{}
                                  : reached[boundary & (boundary - 1)].words | through;
                    for (int v : Members(below(size) & Cube::live(chunk) & ~boundary)) {
                        Bits totals;
                        cube.tally(chunk * cube.pairs + pair_index(v, u), reached[boundary],
                                   totals);
                        costs[(v << size | boundary) * size + u] +=
                            static_cast<Units>(totals.sum());
                    }
                }
            }
        }
    });
    return costs;
}

// For each subset of the placed nodes as the boundary of v, in increasing order: what it costs that
// v is separated from the other placed nodes, given its boundary and the `later` part of its
// component.
void separation_costs(const Cube& cube, int v, Set placed, Set later, std::vector<Units>& costs) {
    const std::size_t count = only(size_of(placed));
    Set given = 0;
    for (std::size_t i = 0; i < count; ++i, given = (given - placed) & placed) {
        Cost cost = 0;
        for (int u : Members(placed & ~given))
            cost += cube.separation_cost(pair_index(v, u), given | later);
        costs[i] = static_cast<Units>(std::min<Cost>(cost, kUnreachable));
    }
    for (std::size_t member = 1; member < count; member *= 2) {
        for (std::size_t without = 0; without < count; without += 2 * member) {
            for (std::size_t i = without; i < without + member; ++i) {
                costs[i] = std::min(costs[i] + costs[i + member], kUnreachable);
            }
        }
    }
}

Set relabelled(const Cube& cube, Set variables) {
    Set nodes = 0;
    for (int v = 0; v < cube.size; ++v) nodes |= Set{has(variables, cube.variable[v])} << v;
    return nodes;
}

}  // namespace

std::size_t Menu::most_bytes(int size, int threads) {
    const std::size_t a_stage = 2 * sizeof(Outlook) + 2 * sizeof(std::vector<Choice>) + 8 * threads;
    return only(2 * size) * sizeof(Choice) + power(3, size) * a_stage +
           (std::size_t{4096} << size) * threads;
}

Menu::Menu(const Cube& cube, const Problem& problem, Units limit, const Monitor& monitor)
    : within(power(3, cube.size)),
      starting(within.size()),
      between(only(cube.size)),
      nodes_(below(cube.size)),
      has_lines_(problem.rules.edge_kinds() & kLine),
      ternary_(only(cube.size)),
      choices_(within.size()) {
    const int size = cube.size;
    for (Set set = 1; set <= nodes_; ++set) ternary_[set] = 3 * ternary_[set >> 1] + (set & 1);
    Sets required, allowed;
    for (int v = 0; v < size; ++v) {
        required[v] = relabelled(cube, problem.rules.allowed.joined(cube.variable[v]));
        allowed[v] = relabelled(cube, problem.rules.allowed.possible.adjacent(cube.variable[v]));
    }
    const std::vector<Units> connecting = connection_costs(cube, problem.kernel);
    std::vector<Units> separating(only(size));
    std::vector<Choice> listed;
    for (Set placed = nodes_; placed-- && !monitor.stopped();) {
        for_each_component(placed, [&](Set lacking) {
            const int v = first_of(lacking);
            const Set later = lacking & ~only(v);
            const Units after = later ? within[stage(placed | only(v), later)].least.load()
                                      : between[placed | only(v)].load();
            if (after > limit) return;
            separation_costs(cube, v, placed, later, separating);
            listed.clear();
            Set boundary = 0;
            for (std::size_t i = 0; i < only(size_of(placed));
                 ++i, boundary = (boundary - placed) & placed) {
                Units cost = separating[i] + cube.edge_cost * size_of(boundary);
                if (cost + after > limit || boundary & ~allowed[v] ||
                    required[v] & placed & ~boundary)
                    continue;
                for (int u : Members(placed)) cost += connecting[(v << size | boundary) * size + u];
                if (cost + after > limit) continue;
                listed.push_back({cost, static_cast<std::uint16_t>(std::min(separating[i], 0xffff)),
                                  static_cast<std::uint16_t>(boundary)});
            }
            if (listed.empty()) return;
            std::ranges::sort(listed, {}, [](Choice choice) {
                return Cost{choice.cost} << 16 | choice.boundary;
            });
            const int here = stage(placed, lacking);
            choices_[here] = listed;
            within[here].least = starting[here].least = listed.front().cost + after;
        });
        refresh(placed);
    }
}

void Menu::refresh(Set placed) {
    Units least = kUnreachable;
    for_each_component(placed, [&](Set component) {
        least = std::min(least, starting[stage(placed, component)].least.load());
    });
    raise_to(between[placed], least);
}

}  // namespace exactpgm::chain::growth
