#include "chain/growth/menu.hpp"

#include <algorithm>

namespace exactpgm::chain::growth {
namespace {

std::size_t power(int base, int exponent) {
    return exponent ? base * power(base, exponent - 1) : 1;
}

std::size_t stage_count(const Rules& rules) {
    return power(3, rules.size()) * (Menu::shares_stages(rules) ? 1 : rules.size());
}

}  // namespace

bool Menu::shares_stages(const Rules& rules) { return rules.model == Model::kLwf; }

std::size_t Menu::most_choices(const Rules& rules) {
    if (!(rules.edge_kinds() & kLine)) return power(3, rules.size()) * rules.size();
    return power(shares_stages(rules) ? 4 : 5, rules.size());
}

std::size_t Menu::most_bytes(const Rules& rules, int threads) {
    const std::size_t a_stage = 2 * sizeof(Outlook) + 2 * sizeof(std::vector<Choice>) + 8 * threads;
    const std::size_t a_walker = std::size_t{8192} << rules.size();
    return most_choices(rules) * sizeof(Choice) + stage_count(rules) * a_stage + a_walker * threads;
}

Menu::Menu(const Cube& cube, const Problem& problem, Units limit, const Monitor& monitor)
    : nodes_(below(cube.size)),
      has_lines_(problem.rules.edge_kinds() & kLine),
      shared_(shares_stages(problem.rules)),
      within_(stage_count(problem.rules)),
      starting_(within_.size()),
      between_(bit(cube.size)),
      ternary_(bit(cube.size)),
      choices_(within_.size()) {
    for (Set set = 1; set <= nodes_; ++set) ternary_[set] = 3 * ternary_[set >> 1] + (set & 1);
    ChoiceLister lister(cube, problem);
    const auto fill = [&](Stage stage) {
        const Units after = least(stage.next());
        const int here = index(stage);
        choices_[here] = lister.list(stage, limit - after);
        within_[here].least = starting_[here].least =
            choices_[here].empty() ? kUnreachable : choices_[here].front().cost + after;
    };
    for (Set placed = nodes_; placed-- && !monitor.stopped();) {
        for_each_component(placed, [&](Set component) {
            for (int v = cube.size - 1; v > first_of(component) && !shared_; --v) {
                if (has(component, v)) fill({placed | (component & below(v)), component});
            }
            fill({placed, component});
        });
        refresh(placed);
    }
}

void Menu::pass_on(Stage stage) {
    if (shared_ && size_of(stage.lacking()) > 1) starting_[index(stage)].raise(least(stage));
    refresh(stage.placed);
}

void Menu::refresh(Set placed) {
    Units least = kUnreachable;
    for_each_component(placed, [&](Set component) {
        least = std::min(least, outlook({placed, component}).least.load());
    });
    between_[placed].raise(least);
}

}  // namespace exactpgm::chain::growth
