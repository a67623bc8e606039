// The inner loops of reading a file of local scores. io/score_files.py knows the formats.
#include <nanobind/stl/string_view.h>

#include <array>
#include <charconv>
#include <cmath>
#include <string_view>
#include <unordered_map>

#include "common/bits.hpp"
#include "common/python.hpp"

using namespace exactpgm;

namespace {

enum class Fault { kNone, kNoScore, kNoNumber, kWrongSize, kUnknown, kOwnParent, kRepeated };

bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r' && c != '\n'); }

// The next word of the line, which is empty at its end. The text ends with a line feed.
std::string_view next_word(const char*& at) {
    while (is_blank(*at)) ++at;
    const char* start = at;
    while (*at != '\n' && !is_blank(*at)) ++at;
    return {start, at};
}

// Where each line that is neither blank nor a comment has its first word.
nb::object line_starts(const nb::bytes& text) {
    const std::string_view whole(text.c_str(), text.size());
    std::vector<std::int64_t> starts;
    for (std::size_t at = 0; at < whole.size(); at = whole.find('\n', at) + 1) {
        while (is_blank(whole[at])) ++at;
        if (whole[at] != '\n' && whole[at] != '#') starts.push_back(at);
    }
    return nb::cast(owned(std::move(starts)));
}

// Most files number their variables, and short names are found without hashing.
class Names {
public:
    explicit Names(const std::vector<std::string_view>& names) : short_(1 << 16, -1) {
        for (int v = 0; v < std::ssize(names); ++v) {
            (is_short(names[v]) ? short_[key(names[v])] : long_[names[v]]) = v;
        }
    }

    int find(std::string_view name) const {
        if (is_short(name)) return short_[key(name)];
        const auto found = long_.find(name);
        return found == long_.end() ? -1 : found->second;
    }

private:
    static bool is_short(std::string_view name) { return name.size() <= 2; }
    static int key(std::string_view name) {
        const unsigned char first = name[0], second = name.size() == 2 ? name[1] : ' ';
        return first << 8 | second;
    }

    std::vector<int> short_;
    std::unordered_map<std::string_view, int> long_;
};

// Python's own conversion heeds no locale, and serves where the library has no quicker one.
bool read_score(std::string_view word, double& score) {
    const char* end = word.data() + word.size();
#ifdef __cpp_lib_to_chars
    const auto [stop, error] = std::from_chars(word.data(), end, score);
    if (stop == end && error == std::errc{}) return true;
#endif
    char* last = nullptr;
    score = PyOS_string_to_double(word.data(), &last, nullptr);
    PyErr_Clear();
    return last == end;
}

Fault read_set(const char* at, int child, const Names& names, bool has_size, double& score,
               Word* parents) {
    if (!read_score(next_word(at), score)) return Fault::kNoScore;
    if (!(score < INFINITY)) return Fault::kNoNumber;
    const std::string_view stated = has_size ? next_word(at) : "";
    Fault fault = Fault::kNone;
    int size = 0;
    for (auto name = next_word(at); !name.empty(); name = next_word(at), ++size) {
        const int parent = names.find(name);
        if (fault != Fault::kNone) continue;
        if (parent < 0 || parent == child) {
            fault = parent < 0 ? Fault::kUnknown : Fault::kOwnParent;
        } else if (parents[parent / 64] & bit(parent)) {
            fault = Fault::kRepeated;
        } else {
            parents[parent / 64] |= bit(parent);
        }
    }
    std::array<char, 12> digits;
    const std::string_view counted(digits.data(),
                                   std::to_chars(digits.data(), digits.data() + 12, size).ptr);
    return has_size && stated != counted ? Fault::kWrongSize : fault;
}

// The scores and parents of the lines that begin at `starts`, up to the first that has a fault.
nb::tuple read_sets(const nb::bytes& text, const Array<std::int64_t>& starts,
                    const Array<std::int64_t>& children, const std::vector<std::string_view>& names,
                    bool has_size) {
    const Names index(names);
    const std::size_t words = words_for(static_cast<int>(names.size()));
    std::vector<double> scores(starts.size());
    std::vector<Word> parents(starts.size() * words);
    Fault fault = Fault::kNone;
    std::size_t row = 0;
    for (; row < starts.size() && fault == Fault::kNone; ++row) {
        fault = read_set(text.c_str() + starts.data()[row], static_cast<int>(children.data()[row]),
                         index, has_size, scores[row], &parents[row * words]);
    }
    scores.resize(row);
    return nb::make_tuple(owned(std::move(scores)), owned(std::move(parents)),
                          static_cast<int>(fault));
}

}  // namespace

NB_MODULE(_score_text, module) {
    module.def("line_starts", &line_starts);
    module.def("read_sets", &read_sets);
}
