#include "chain/certificate.hpp"

#include "chain/bounder.hpp"

namespace exactpgm::chain {
namespace {

constexpr std::size_t kLineLength = 4000;
constexpr char kLineStart[] = "[\"tree\",\"", kLineEnd[] = "\"]\n";

class Prover {
public:
    Prover(const Problem& problem, Cost target, std::size_t most_characters, Monitor& monitor)
        : monitor_(monitor),
          most_characters_(most_characters),
          pool_({.cutoff = target - 1}, problem.rules.model, monitor),
          faces_(problem, monitor),
          bounder_(problem, faces_, pool_, monitor) {
        bounder_.removals = &removals_;
    }

    std::optional<Certified> run(const Domains& root) {
        if (!close(root)) return std::nullopt;
        return Certified{std::move(text_.append(kLineEnd)), pool_.limit() + 1};
    }

private:
    bool close(Domains domains) {
        Cost bound = 0;
        removals_.clear();
        const auto branching = bounder_.examine(domains, bound, false);
        if (monitor_.stopped() || text_.size() > most_characters_) return false;
        for (const PairState& removal : removals_) {
            split(removal);
            write(".");
        }
        if (!branching) return write("."), true;
        const int u = branching->u, v = branching->v;
        for (const States state : kEachState) {
            if (!(domains.states(u, v) & state)) continue;
            if (domains.states(u, v) != state) split({u, v, state});
            Domains narrowed = domains;
            narrowed.keep(u, v, state);
            if (!close(narrowed)) return false;
            domains.keep(u, v, ~state);
        }
        return true;
    }

    void split(const PairState& subject) {
        write(std::to_string(subject.u)
                  .append(1, "|><-"[first_of(subject.state)])
                  .append(std::to_string(subject.v)));
    }

    void write(std::string_view word) {
        if (text_.size() > line_start_ + kLineLength) {
            line_start_ = text_.size();
            text_.append(kLineEnd).append(kLineStart);
        }
        if (text_.back() != '"') text_ += ' ';
        text_ += word;
    }

    const Monitor& monitor_;
    std::size_t most_characters_, line_start_ = 0;
    Pool pool_;
    const Faces faces_;
    Bounder bounder_;
    std::vector<PairState> removals_;
    std::string text_ = kLineStart;
};

}  // namespace

std::optional<Certified> certify(const Problem& problem, Cost target, std::size_t most_characters,
                                 Monitor& monitor) {
    return Prover(problem, target, most_characters, monitor).run(problem.rules.allowed);
}

}  // namespace exactpgm::chain
