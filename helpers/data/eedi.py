"""Find and read the Eedi answers. Their licence keeps them out of the repository."""

import json
import os
import time
from pathlib import Path

import pandas as pd
import pooch
import requests
from urllib3.exceptions import MaxRetryError

from helpers.data.order import Order
from helpers.data.paths import users_file

ADDRESS = (
    "https://raw.githubusercontent.com/Zoe0123/Diagnostic-Question-Challenge/"
    "e6a33abf69b53598402e598c7856cd8b14a6425f/data/"
)
SHA256 = {
    "train_data.csv": "f36d362105a67cf9a2c9ffa0473d8f86c1e9ce090cacb7eff8d72a86dafe8f07",
    "valid_data.csv": "d2aa18534b42aacde56858b3b3b1ee81e88d0368a60e49cd8a79731b2d99c22a",
    "test_data.csv": "8cf0b0e3ce05028ce2a4b434f99eab63629f9670c2d99ce87e5c848e723bd81c",
    "question_meta.csv": "fcb795fd16cd653aad2a44db2f012da1dcb459cc1fc68bc544e17a0da08bec59",
    "student_meta.csv": "80baf32747166eed78121bac582cf3476e40824e703b24369b0b7c20af40a561",
    "subject_meta.csv": "7d8dd800c85c43708b3c9bf10c307da02388a0102c2508b8d3bbd6344530ea58",
}
BY_HAND = (
    f"To use the real answers, put {', '.join(SHA256)} from the data folder of the GitHub repository "
    "Zoe0123/Diagnostic-Question-Challenge in a folder named eedi, and set WORKBOOK_DATA to the folder above it."
)
TIMEOUTS = 5, 15  # seconds to connect, and between one piece of a file and the next
TRIES, PAUSE = 4, 0.5  # the pauses grow: 0.5, 2 and 4.5 seconds


def _download(address: str, name: str, cache: Path, reached: bool) -> bool:
    """Fetch one file, and try again if it stalls, breaks off or is wrong. False if no server was ever `reached`."""
    for attempt in range(TRIES):
        time.sleep(PAUSE * attempt**2)
        try:
            pooch.retrieve(address + name, SHA256[name], name, cache, downloader=pooch.HTTPDownloader(timeout=TIMEOUTS))
            return True
        except (requests.RequestException, ValueError) as error:
            # urllib3 raises MaxRetryError for a connection that was never made, and others for one that broke.
            unreachable = isinstance(next(iter(error.args), None), MaxRetryError)
            reached, cause = reached or not unreachable or isinstance(error, requests.exceptions.SSLError), error
            if not reached and attempt:
                return False
    raise ConnectionError(
        f"{name}, of the Eedi answers, could not be downloaded in {TRIES} tries ({cause}). "
        f"Try again, or set WORKBOOK_OFFLINE=1 to use simulated answers. {BY_HAND}"
    )


def locate() -> Path | None:
    """The user's own copy, else the cache, downloading what it lacks; None if there is no network."""
    order = Order.received()
    if (home := os.environ.get("WORKBOOK_DATA")) and (own := users_file(Path(order.started_in, home, "eedi"))).is_dir():
        return own.resolve()
    cache = Path(order.started_in, os.environ.get("WORKBOOK_CACHE") or pooch.os_cache("ml-workbook"), "eedi")
    for name, checksum in SHA256.items():
        if (cache / name).exists() and pooch.file_hash(cache / name) != checksum:
            raise ValueError(f"{cache / name} is damaged: its checksum is wrong. Delete it to download it again.")
    pooch.get_logger().setLevel("WARNING")
    address, offline = os.environ.get("WORKBOOK_EEDI_URL", ADDRESS), order.offline or os.environ.get("WORKBOOK_OFFLINE")
    for fetched, name in enumerate([name for name in SHA256 if not (cache / name).exists()]):
        if offline or not _download(address, name, cache, reached=fetched > 0):
            return None
    return cache


def _read(path: Path, columns: dict[str, type]) -> pd.DataFrame:
    try:
        table = pd.read_csv(path, dtype=columns)[list(columns)]
    except (ValueError, KeyError) as error:
        raise ValueError(f"{path} is damaged; it needs whole rows of {', '.join(columns)} ({error}).") from None
    if table.empty:
        raise ValueError(f"{path} is damaged: it has no rows.")
    return table


def read_split(path: Path) -> pd.DataFrame:
    """Columns student, question, correct."""
    table = _read(path, {"user_id": int, "question_id": int, "is_correct": int})
    if not table["is_correct"].isin([0, 1]).all():
        raise ValueError(f"{path} is damaged: is_correct must be 0 or 1.")
    return table.set_axis(["student", "question", "correct"], axis=1)


def read_subjects(folder: Path) -> dict[int, list[str]]:
    """Each question's subjects. A name that several subjects share gets the subject's number."""
    named = _read(folder / "subject_meta.csv", {"subject_id": int, "name": str}).set_index("subject_id")["name"]
    names = named.where(~named.duplicated(), named + " (" + named.index.astype(str) + ")").to_dict()
    path = folder / "question_meta.csv"
    table = _read(path, {"question_id": int, "subject_id": str}).sort_values("question_id")
    try:
        return {q: [names[s] for s in json.loads(ids)] for q, ids in table.itertuples(index=False)}
    except (ValueError, TypeError, KeyError):
        raise ValueError(f"{path} is damaged: subject_id must list ids from subject_meta.csv.") from None


def read_students(folder: Path) -> pd.DataFrame:
    """Gender (0 is unstated), age in 2020 and premium status, indexed by student; NaN where unknown."""
    columns = {"user_id": int, "gender": int, "data_of_birth": str, "premium_pupil": float}
    table = _read(folder / "student_meta.csv", columns).set_index("user_id").rename_axis("student").sort_index()
    age = 2020 - pd.to_datetime(table["data_of_birth"], errors="coerce", format="ISO8601").dt.year
    at_school = age.between(7, 20)  # some dates are impossible
    return pd.DataFrame({"gender": table["gender"], "age": age.where(at_school), "premium": table["premium_pupil"]})
