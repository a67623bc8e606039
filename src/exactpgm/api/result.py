"""What `learn` returns."""

from collections.abc import Iterable, Mapping

from exactpgm.io.files import FilePath
from exactpgm.results.learnt import Learnt
from exactpgm.spelling import spelt


class Result(Learnt):
    """The best graph found, and what is proved about it. See docs/reference/results.md."""

    def save(self, path: FilePath, groups: Mapping[str, str | Iterable[str]] | None = None) -> None:
        """Write the result in the format that the extension names.

        In a picture, each of the `groups` gets a colour. It lists names, or patterns such as "A*".
        """
        from exactpgm.api.interface import log_note, public
        from exactpgm.api.outputs import Writing, write_result

        public(write_result)(self, path, Writing(groups=groups, on_note=log_note))

    def __str__(self) -> str:
        from exactpgm.display.summary import summarise

        return spelt(summarise(self))

    def _repr_svg_(self) -> str | None:
        from exactpgm.api.outputs import drawing_of
        from exactpgm.api.pictures import notebook_svg

        return notebook_svg(drawing_of(self)) if self.graph else None
