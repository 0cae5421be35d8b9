"""Small data sets, written as text."""

from PIL import Image

PHOTO = None
"""In place of a file's text: a 200×100 photograph."""
CLASSES = "1\n1-1\n1-2\n1-3\n"


def lay_out(folder, files, windows=False):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if text is PHOTO:
            Image.new("RGB", (200, 100)).save(folder / name, "JPEG")
        else:
            text = "\ufeff" + text.replace("\n", "\r\n") if windows else text
            (folder / name).write_bytes(text.encode())
    return folder
