"""toulbar2's side of the child process. Its own log reports solutions and bounds as they come."""

import ctypes

import pytoulbar2

_LEVELS = {"node": 0, "arc": 1}
_FLAGS = {"node": "-k=0 -f:", "arc": "-k=1"}
_DEFAULT_LEVEL = 4
_VAC_DEPTHS = {"vac-preprocess": 1, "vac-search": 1_000_000}


class Server:
    def start(self, consistency: str, strict_ordering: bool, seed: int, threshold: int) -> None:
        """Begin a new network. That resets most options, but not a level that a search lowered."""
        vac = _VAC_DEPTHS.get(consistency, 0)
        _set_level(_DEFAULT_LEVEL)
        self.model = pytoulbar2.CFN(vac=vac, seed=seed % 2**31, verbose=0)
        if consistency in _LEVELS and not _set_level(_LEVELS[consistency]):
            raise ValueError(
                f"this build of pytoulbar2 cannot be set to {consistency} consistency; write the "
                f"model with --emit, and run the toulbar2 command with {_FLAGS[consistency]}"
            )
        option = self.model.Option
        option.FullEAC = strict_ordering
        option.costThreshold = option.costThresholdPre = threshold
        if consistency == "node":
            option.preprocessFunctional = 0  # it needs arc consistency

    def variables(self, names: list[str], sizes: list[int], top: int) -> None:
        self.wcsp = self.model.CFN.wcsp
        self.is_infeasible = False
        self.wcsp.updateUb(top)
        # Posting a table shifts costs by its minimum, so Solve must set the bound again.
        self.model.UbInit = top
        for name, size in zip(names, sizes, strict=True):
            self.wcsp.makeEnumeratedVariable(name, 0, size - 1)

    def tables(self, tables: list[tuple[tuple[int, ...], list[int]]]) -> None:
        wcsp = self.wcsp
        posts = wcsp.postUnaryConstraint, wcsp.postBinaryConstraint, wcsp.postTernaryConstraint
        try:
            for scope, costs in [] if self.is_infeasible else tables:
                posts[len(scope) - 1](*scope, costs)
        except self.model.Contradiction:
            self.is_infeasible = True

    def solve(self) -> None:
        """toulbar2 is given no limit, so if this returns, the last solution is optimal."""
        if not self.is_infeasible:
            self.model.Solve(showSolutions=1)
        print(f"\nNodes: {self.model.GetNbNodes()}", flush=True)


def _set_level(level: int) -> bool:
    """pytoulbar2 has the option LcLevel, but does not bind its type; the library exports it."""
    try:
        library = ctypes.CDLL(pytoulbar2.pytb2.__file__)
        ctypes.c_int.in_dll(library, "_ZN8ToulBar27LcLevelE").value = level
    except (OSError, ValueError):
        return False
    return True
