"""WeasyPrint drops or spoils some of SVG's effects without a word, so a picture that has any is printed as a PNG."""

import base64
import re

from reportgen.document.shown import data_uri
from reportgen.writers.raster import image_to_png

# As blocks.html writes an `Image`. The finished page is searched, since a section's own template is rendered only once.
_IMAGE = re.compile(r'(?<=<img )style="width: ([\d.]+)in" src="data:image/svg\+xml;base64,([^"]*)"')
_EFFECT = re.compile(rb"<(linearGradient|radialGradient|filter|mask|pattern|textPath)\b")


def with_effects_drawn(page: str) -> str:
    return _IMAGE.sub(_printable, page)


def _printable(image: re.Match[str]) -> str:
    inches, svg = image[1], base64.b64decode(image[2])
    if not _EFFECT.search(svg):
        return image[0]
    return f'style="width: {inches}in" src="{data_uri(image_to_png(svg, float(inches)), "image/png")}"'
