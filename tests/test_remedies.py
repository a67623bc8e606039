import json
import os
import threading

import numpy as np
import pandas as pd
import pytest

import exactpgm
from tests.support.tables import load, refusal, saved


def survey():
    """A stray word, a code for a missing value, and repeated measures under no telling name."""
    rng = np.random.default_rng(0)
    level = np.repeat(rng.normal(size=40), 5)
    frame = pd.DataFrame({"who": np.repeat([f"p{n}" for n in range(40)], 5)})
    for name in "score", "sleep", "weight":
        frame[name] = (50 + 5 * level + rng.normal(size=200)).round(1).astype(object)
    frame.loc[[3, 9, 20], "score"], frame.loc[7, "sleep"] = -999, "lost"
    return frame


def test_one_refusal_holds_every_doubt():
    """The first remedy settles all three, and the last takes the other view of the first."""
    error = refusal(survey())
    assert error.code == "stray-value"
    assert error.remedies[0] == {"na": ["sleep=lost", "score=-999"], "subject": "who"}
    assert error.remedies[-1]["drop"] == ["sleep"]
    assert all(word in str(error) for word in ("'lost'", "-999", "'who'", "To go on, add"))


def test_a_remedy_that_keeps_every_column_is_shown_too():
    rng = np.random.default_rng(1)
    frame = survey().drop(index=[3, 7, 9, 20]).infer_objects()
    usual = frame.who.map({who: rng.choice(list("abc")) for who in frame.who.unique()})
    frame["ward"] = usual.mask(rng.random(len(frame)) < 0.2, rng.choice(list("abc"), len(frame)))
    error = refusal(frame)
    assert error.remedies[:2] == [{"subject": "who", "drop": ["ward"]}, {"cluster": "who"}]
    assert str(error).endswith("Or, to keep every column: --cluster who")


def test_remedy_keeps_the_callers_values():
    """In Python a keyword replaces the earlier one, so it must repeat what that held."""
    assert refusal(survey(), na="score=-999").remedies[0]["na"] == ["score=-999", "sleep=lost"]


def test_remedies_of_the_command(tmp_path, command):
    """Under --json a refusal is data too. Each remedy holds just the words to add, and works."""
    words = ("learn", saved(tmp_path, survey().to_csv(index=False)), "--json", "--na=score=-999")
    run = command(*words)
    error = run.json["error"]
    assert (run.status, error["code"]) == (2, "stray-value") and error["message"] in run.errors
    assert error["remedies"][0] == ["--na", "sleep=lost", "--subject", "who"]
    for remedy in error["remedies"]:
        assert command(*words, *remedy).json["graph"]


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (["--top", "none"], "option"),
        (["--no-such-thing"], "option"),
        (["--drop", "e"], "unknown-name"),
        (["--require", "a->b", "--forbid", "a~b"], "knowledge"),
    ],
)
def test_every_refusal_has_a_code(complex_table, command, words, code):
    run = command("learn", complex_table, "--json", *words)
    assert (run.status, json.loads(run.output)["error"]["code"]) == (2, code)


def test_choice_that_fails_is_not_offered(tmp_path):
    """Of the usual encodings, only the Cyrillic one has a letter for this byte."""
    path = saved(tmp_path, "aЃ,b\n1.5,2\n2.5,7\n0.5,3\n", encoding="cp1251")
    assert refusal(path).remedies == [{"encoding": "cp1251"}]


def test_pipe_is_opened_once(tmp_path):
    """A second opening would wait for ever."""
    os.mkfifo(path := tmp_path / "pipe.csv")
    threading.Thread(target=path.write_bytes, args=[b"caf\xe9,b\n1,2\n3,4\n"]).start()
    error = refusal(path)
    assert (error.code, error.remedies) == ("encoding", [])


def test_column_left_out_explains_the_refusal(caplog):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=["a", "b"])
    frame["total"] = frame["a"] + frame["b"]
    assert load(frame).names == ("a", "b")
    with pytest.raises(exactpgm.InputError, match="no variable 'total'"):
        exactpgm.learn(frame, require="a->total")
    assert "'total' is left out" in caplog.text
