"""Python loads this at its start in a scratch copy. It leads editable installs of the user's tree into the copy."""

import atexit
import importlib.machinery
import importlib.util
import json
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
with open(os.path.join(HERE, "copy.json"), encoding="utf8") as file:
    ROOT, COPY = json.load(file)


def is_users(path):
    return isinstance(path, str) and os.path.isabs(path) and (os.path.realpath(path) + os.sep).startswith(ROOT + os.sep)


def in_copy(path):
    return COPY + os.path.realpath(path)[len(ROOT) :] if is_users(path) else path


@atexit.register
def note_strays():
    """Other kinds of import hook may still have led into the user's tree."""
    files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()) if type(module) is type(sys))
    stray = next(filter(is_users, files), None)
    if stray and os.path.isdir(HERE):
        with open(os.path.join(HERE, "stray"), "w", encoding="utf8") as file:
            file.write(os.path.relpath(stray, ROOT))


sys.path[:] = map(in_copy, sys.path)
for name, finder in list(sys.modules.items()):
    # Setuptools keeps a table of packages where a folder on the path would expose too much.
    if name.startswith("__editable__") and hasattr(finder, "MAPPING"):
        finder.MAPPING.update({package: in_copy(path) for package, path in finder.MAPPING.items()})

# This file hides the installation's own.
hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", sys.path[sys.path.index(HERE) + 1 :])
if hidden:
    hidden.loader.exec_module(importlib.util.module_from_spec(hidden))
