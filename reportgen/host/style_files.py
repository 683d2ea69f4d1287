"""What would keep a file that `[report]` names from being used."""

import mimetypes
import zipfile
from pathlib import Path

_LOGOS = ("image/png", "image/jpeg", "image/svg+xml")


def fault_in(key: str, path: Path) -> str | None:
    try:
        if not path.exists():
            return "does not exist"
        if key == "templates":
            return None if path.is_dir() else "is not a folder"
        content = path.read_bytes()
        if key == "logo":
            return None if mimetypes.guess_type(path)[0] in _LOGOS else "is not a PNG, JPEG or SVG file"
        if key == "word_template":
            return None if zipfile.is_zipfile(path) else "is not a .docx or .dotx file"
        content.decode()
    except OSError as error:
        return f"cannot be read: {error.strerror}"
    except UnicodeDecodeError:
        return "is not saved as UTF-8"
    return None
