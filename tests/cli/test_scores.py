import numpy as np
import pandas as pd
import pytest

from exactpgm.io.score_files import read_scores


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    cause = rng.choice(["no", "yes"], 200)
    effect = np.where(rng.random(200) < 0.9, cause, "maybe")
    path = tmp_path / "table.csv"
    pd.DataFrame({"z z": effect, "same": "x", "cause": cause}).to_csv(path, index=False)
    return path


def test_every_column_gets_a_number_in_name_order(command, table, tmp_path):
    """A constant column keeps its place, with no parents and the score 0."""
    done = command("scores", table, "-o", tmp_path / "out.jkl")
    assert "0 cause, 1 same, 2 z z" in done.output
    scores = read_scores(tmp_path / "out.jkl")
    assert [scores.parent_indices(row) for row in range(5)] == [[2], [], [], [0], []]
    assert scores.scores[2] == 0
    assert scores.scores[0] + scores.scores[4] == pytest.approx(scores.scores[1] + scores.scores[3])


def test_knowledge_narrows_the_sets(command, table, tmp_path):
    """A required arrow is in every set of its head, and in none of its tail's."""
    command("scores", table, "-o", tmp_path / "out.jkl", "--require", 'cause->"z z"')
    scores = read_scores(tmp_path / "out.jkl")
    assert [scores.parent_indices(row) for row in range(len(scores.scores))] == [[], [], [0]]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["--names"], 2, "unlike 'z z'"),
        (["--objective", "bge"], 2, "needs continuous columns"),
        (["--require", 'cause~>"z z"'], 2, "a score file can hold only"),
        (["--require", 'cause->"z z"', "--max-parents", 0], 2, "leave 'z z' no parent set"),
        (["--time-limit", "1e-9"], 3, "time limit"),
    ],
)
def test_no_file_is_written_that_would_mislead(command, table, tmp_path, words, status, message):
    """A file is complete and says what was asked, or is not there."""
    done = command("scores", table, "-o", tmp_path / "out.jkl", *words)
    assert (done.status, message in done.errors) == (status, True)
    assert not (tmp_path / "out.jkl").exists()
