"""Studies whose rows depend on each other, each with its true edges."""

import numpy as np
import pandas as pd


def _pairs(text):
    return {frozenset(pair.split("~")) for pair in text.split()}


def repeated_measures(rng, subjects, rows):
    """Three traits and five measures, in all of which subjects have levels of their own."""
    who = np.repeat(np.arange(subjects), rows)

    def own(between):
        return between * rng.normal(size=subjects)[who] + rng.normal(size=len(who))

    age, height, sex = rng.normal(size=(3, subjects))[:, who]
    x = own(0.5)
    y = 0.8 * x + 2 * age + own(1.5)
    measures = {"x": x, "y": y, "z": 0.8 * y + own(0.3), "w": own(3), "ill": own(1.5) > 0}
    frame = pd.DataFrame({"id": who, "age": age, "height": height, "sex": sex > 0, **measures})
    return frame, _pairs("x~y y~z age~y")


def panel(rng, subjects, rows):
    """Four series for each subject, about levels of the subject's own."""
    step = np.diag([0.6, 0.3, 0, 0.5])
    step[0, 1] = 0.5
    levels, states = rng.normal(size=(subjects, 4)), [np.zeros((subjects, 4))]
    for _ in range(rows + 30):
        states.append(states[-1] @ step + levels + rng.normal(size=(subjects, 4)))
    frame = pd.DataFrame(np.hstack(states[-rows:]).reshape(-1, 4), columns=list("abcd"))
    frame["id"], frame["t"] = np.divmod(np.arange(len(frame)), rows)
    return frame, _pairs("a[t-1]~a b[t-1]~b d[t-1]~d a[t-1]~b")
