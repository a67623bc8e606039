from exactpgm.knowledge.restrictions import tightest


def test_tightest():
    """The proofs of several searches hold together under the least limit and all exclusions."""
    first = {"max_parents": 3, "unfit_arrows": ["a -> b"]}
    second = {"max_parents": 2, "unfit_arrows": ["a -> c", "a -> b"]}
    assert tightest([first, second]) == {"max_parents": 2, "unfit_arrows": ["a -> b", "a -> c"]}
