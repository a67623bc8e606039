// The unknowns of the relaxation, and the small groups of them that every graph constrains.
//
// A statement's unknown is 1 if it is separated. A sink's is 1 if a variable is an ancestor of no
// member of a set. To observe a sink of a pair and its set can only open routes between the pair,
// and to observe any other variable can only close them.
//
// A face is three variables and a set. Its six statements (each pair, given the set with and
// without the third variable) show one of 11 patterns in any graph, and its three sinks say which
// statements may be the only separated one.
//
// That much holds with hidden causes too. Under LWF, unknowns for the boundaries rule those out.
#pragma once

#include "chain/problem.hpp"

namespace exactpgm::chain {

using Unknown = std::uint32_t;

struct Faces {
    // xy, xy|z, xz, xz|y, yz, yz|x; then z, y and x as sinks of all the others.
    using Face = std::array<Unknown, 9>;

    // That a variable stands in some relation to no member of a set.
    struct Denial {
        int variable;
        Set among;
    };

    // A sink of a set is one of both a member and the rest, and the other way round.
    struct Link {
        Unknown whole, member, rest;
    };

    // The statements' unknowns come first. Each has a slot, and the cost of separating it less that
    // of connecting it, in units of 2**-shift.
    std::vector<std::uint32_t> slots;
    std::vector<std::int32_t> net;
    int shift = 0;
    // A weight of the usual size, in those units.
    float typical = 1;

    // Their unknowns follow, starting with each variable among each single one.
    std::vector<Denial> sinks;
    // Under AMP, observing a neighbour can both open and close routes. So the sinks come twice,
    // this far apart: by arrows alone, which may open, and by lines too, which cannot close.
    Unknown to_closing = 0;

    // Under LWF, these come last: 1 if no member of the set is in the variable's boundary.
    std::vector<Denial> outsiders;

    std::vector<Face> faces;
    std::vector<Link> links;
    // The rows of the links and all others, by their form among the first three.
    std::array<std::vector<std::array<Unknown, 3>>, 3> implications;

    // Empty where faces cannot raise the bound.
    Faces(const Problem& problem, const Monitor& monitor);

    std::size_t unknowns() const {
        return slots.size() + sinks.size() + to_closing + outsiders.size();
    }
    // Where in `sinks` a variable stands among one other.
    static std::size_t single_sink(int variable, int among, int size) {
        return variable * size + among;
    }
    static std::size_t most_faces(const Lanes& lanes);
};

}  // namespace exactpgm::chain
