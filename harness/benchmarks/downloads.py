"""Fetching a benchmark's files."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from harness.common.download_progress import download_progress
from harness.common.errors import Unavailable, explained


def download(urls: Sequence[str], path: Path, advice: str) -> Path:
    """From the first address that answers. A broken download resumes."""
    import gdown

    path.parent.mkdir(parents=True, exist_ok=True)
    for url in urls:
        try:
            with explained(Unavailable, urlsplit(url).netloc), download_progress(path.name) as report:
                gdown.download(
                    url, str(path), quiet=True, progress=report, resume=True, retries=2, timeout=60, use_cookies=False
                )
        except Unavailable as error:
            cause = str(error)[:120]
        else:
            return path
    raise Unavailable(f"could not download {path.name} ({cause}). Run the command again to resume, {advice}")
