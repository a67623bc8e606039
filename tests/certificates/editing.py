"""Reading, changing and writing the lines of a certificate."""

import json


def steps_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def written(path, steps):
    path.write_text("".join(json.dumps(step) + "\n" for step in steps))
    return path


def places(steps, *kinds):
    return [place for place, step in enumerate(steps[1:], 1) if step[0] in kinds]
