"""`scrapyd-deploy` runs this to pack the project and its policies. Anything else is for setuptools."""

import sys

if sys.argv[1:2] in (["clean"], ["bdist_egg"]):
    from supportcrawl.fleet.egg import setup
else:
    from setuptools import setup

setup()
