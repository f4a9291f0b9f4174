"""Unpacks a release's source package from PyPI into a folder: NAME VERSION FOLDER."""

import html
import io
import os
import re
import sys
import tarfile
from urllib.parse import urljoin
from urllib.request import urlopen

name, version, folder = sys.argv[1:]
index = os.environ.get("PIP_INDEX_URL", "https://pypi.org/simple").rstrip("/") + f"/{name}/"
links = re.findall(r'href="([^"]+)"', urlopen(index).read().decode())
[link] = {it for it in links if f"-{version}.tar.gz" in it}
with tarfile.open(
    fileobj=io.BytesIO(urlopen(urljoin(index, html.unescape(link))).read())
) as archive:
    archive.extractall(folder, filter="data")
