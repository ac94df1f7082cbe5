"""Where policies and data are kept."""

import os
from pathlib import Path


def policies_folder() -> Path:
    return _locate("SUPPORTCRAWL_POLICIES", "policies")


def data_folder() -> Path:
    return _locate("SUPPORTCRAWL_DATA", ".supportcrawl")


def _locate(variable: str, name: str) -> Path:
    if chosen := os.environ.get(variable):
        return Path(chosen).expanduser().absolute()
    # Like Scrapy, work from any folder inside a project.
    here = Path.cwd()
    project = next((folder for folder in (here, *here.parents) if (folder / "scrapy.cfg").is_file()), here)
    return (here if (here / "policies").is_dir() else project) / name
