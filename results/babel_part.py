"""Lays out part of `--data babel`: python results/babel_part.py BABEL_PHOTOS OUT

BABEL_PHOTOS holds babel_imagenet.json cut to some concepts, their photos in test_images, and senses.tsv.
"""

import shutil
import sys
from pathlib import Path

from harness.benchmarks import babel

source, out = map(Path, sys.argv[1:])
shutil.copytree(source / "test_images", out / "test_images")
shutil.copyfile(source / "senses.tsv", out / "senses.tsv")
babel.write_items(babel.read_names(source / "babel_imagenet.json"), out)
