"""What runs in the process that draws a large picture."""

from base64 import b64encode

from exactpgm.display.drawing import Drawing
from exactpgm.display.pictures import image


class Server:
    def draw(self, drawing: Drawing, kind: str) -> None:
        """The last line of the reply is the file."""
        print("\n" + b64encode(image(drawing, kind)).decode(), flush=True)
