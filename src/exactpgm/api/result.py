"""What `learn` returns."""

from exactpgm.io.files import FilePath
from exactpgm.results.learnt import Learnt
from exactpgm.spelling import spelt


class Result(Learnt):
    """The best graph found, and what is proved about it. See docs/reference/results.md."""

    def save(self, path: FilePath) -> None:
        """Write the result in the format that the extension names."""
        from exactpgm.api.interface import public
        from exactpgm.api.outputs import write_result

        public(write_result)(self, path)

    def __str__(self) -> str:
        from exactpgm.display.summary import summarise

        return spelt(summarise(self))

    def _repr_svg_(self) -> str | None:
        from exactpgm.api.outputs import notebook_svg

        return notebook_svg(self)
