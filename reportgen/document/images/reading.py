"""Reads an `Image`'s source: a matplotlib figure, or a PNG or SVG as bytes or a file."""

import io
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

from reportgen.document.block_records import MediaType

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

ImageSource: TypeAlias = Union["Canvas", bytes, str, PathLike[str]]

PIXELS_PER_INCH = 96  # as in CSS
_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_MOST_PIXELS = 50_000_000


@dataclass(frozen=True)
class ImageFile:
    content: bytes = field(repr=False)
    media_type: MediaType
    width: float  # inches
    height: float


def read_image(source: ImageSource) -> ImageFile:
    """The message of a `ValueError` or `TypeError` follows the picture's name."""
    from matplotlib.figure import Figure as Canvas

    from reportgen.document.images.canvas import exported

    if isinstance(source, Canvas):
        return _from_bytes(exported(source))
    if isinstance(source, bytes | bytearray | memoryview):
        return _from_bytes(bytes(source))
    if isinstance(source, str | PathLike):
        return _from_bytes(_file_content(source))
    cure = "Give its `figure`." if hasattr(source, "figure") else "Give a matplotlib figure, bytes or a path."
    raise TypeError(f"cannot be made from a value of type {type(source).__name__}. {cure}")


def _file_content(path: str | PathLike[str]) -> bytes:
    if str(path).lstrip().startswith("<"):
        raise ValueError("was given markup as a string, which stands for a path. Give it as bytes, with `encode()`.")
    if "://" in str(path) or str(path).startswith("data:"):
        raise ValueError("was given an address, but a report fetches nothing. Give the picture's bytes or its path.")
    if not Path(path).is_file():
        raise ValueError(f"is not there: {path} is no file.")
    return Path(path).read_bytes()


def _from_bytes(content: bytes) -> ImageFile:
    from reportgen.document.images.svg import inert_svg

    if content.startswith(_PNG_SIGNATURE):
        return _png(content)
    if not content.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
        raise ValueError("is neither a PNG nor an SVG. Save it as one of those." if content else "is empty.")
    svg, width, height = inert_svg(content)
    return ImageFile(svg, "image/svg+xml", width / PIXELS_PER_INCH, height / PIXELS_PER_INCH)


def _png(content: bytes) -> ImageFile:
    from PIL.PngImagePlugin import PngImageFile

    try:
        png = PngImageFile(io.BytesIO(content))
        if png.width * png.height <= _MOST_PIXELS:
            PngImageFile(io.BytesIO(content)).verify()
            png.load()
    except Exception as error:  # a damaged file can fail in any way
        raise ValueError(f"is a damaged PNG: {error}.") from error
    if png.width * png.height > _MOST_PIXELS:
        raise ValueError(f"has {png.width:,} by {png.height:,} pixels. The most is {_MOST_PIXELS:,} in all.")
    density = max(round(png.info.get("dpi", (0, 0))[0]), PIXELS_PER_INCH)  # any less would blow it up
    return ImageFile(content, "image/png", png.width / density, png.height / density)
