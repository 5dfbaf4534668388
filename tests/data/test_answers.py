import functools
import hashlib
import http.server
import threading
import time

import numpy as np
import pandas as pd
import pytest

from helpers.data import eedi
from helpers.data.answers import load_answers
from helpers.data.simulate import simulate_class
from helpers.models.autoencoder import DenoisingAutoencoder
from helpers.models.gp import ResponseGP
from helpers.models.irt import IRT
from helpers.models.knn import KNN


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Simulated answers in the Eedi files' layout, with the metadata out of order."""
    folder = tmp_path / "own" / "eedi"
    folder.mkdir(parents=True)
    table = simulate_class(60, 40, answered=0.5, quiz_size=10, quiz_effect=2).answers.sample(frac=1, random_state=0)
    table.columns = ["user_id", "question_id", "is_correct"]
    for name, part in {"train": table[200:], "valid": table[:100], "test": table[100:200]}.items():
        part[["question_id", "user_id", "is_correct"]].to_csv(folder / f"{name}_data.csv", index=False)
    (folder / "subject_meta.csv").write_text("subject_id,name\n0,Maths\n1,Other\n2,Other\n")
    (folder / "question_meta.csv").write_text('question_id,subject_id\n1,"[0, 2]"\n0,"[0, 1]"\n')
    (folder / "student_meta.csv").write_text(
        "user_id,gender,data_of_birth,premium_pupil\n"
        "2,1,2006-12-01 00:00:00.000,1.0\n0,2,,\n1,0,2026-01-01 00:00:00.000,0.0\n"
    )
    monkeypatch.setenv("WORKBOOK_DATA", str(folder.parent))
    monkeypatch.setenv("WORKBOOK_CACHE", str(tmp_path / "cache"))
    return folder


@pytest.fixture
def server(folder, monkeypatch):
    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            """Misbehave once for each of the server's `faults`."""
            match self.server.faults.pop(0) if self.server.faults else None:
                case "stall":
                    time.sleep(1)
                case "busy":
                    self.send_error(503)
                case "cut short":
                    self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 999\r\n\r\nquestion_id")
                case "a portal's page":
                    self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\nPlease sign in")
                case "the last":
                    self.server.shutdown()
                    self.server.socket.close()
                    super().do_GET()
                case None:
                    super().do_GET()

    handler = functools.partial(Handler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.faults = []
        monkeypatch.setattr(eedi, "PAUSE", 0.01)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.delenv("WORKBOOK_DATA")
        monkeypatch.setenv("WORKBOOK_EEDI_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(
            eedi, "SHA256", {f.name: hashlib.sha256(f.read_bytes()).hexdigest() for f in folder.iterdir()}
        )
        yield server
        server.shutdown()


def test_metadata_is_joined_by_id(folder):
    answers = load_answers()
    assert answers.subjects == {0: ["Maths", "Other"], 1: ["Maths", "Other (2)"]}
    assert answers.students["gender"].tolist() == [2, 0, 1]
    assert np.array_equal(answers.students["age"], [np.nan, np.nan, 14], equal_nan=True)


@pytest.mark.parametrize(
    "name, text",
    [
        ("train_data.csv", ""),
        ("train_data.csv", "question_id,user_id,is_correct\n"),
        ("valid_data.csv", "question_id,user_id,is_correct\n1,2,1\n3,"),
        ("test_data.csv", "question_id,user_id,is_correct\n1,2,7\n"),
        ("test_data.csv", "<html>Not found</html>"),
        ("question_meta.csv", 'question_id,subject_id\n1,"[0, 2"\n'),
        ("student_meta.csv", "user_id,gender\n1,1\n"),
    ],
)
def test_a_damaged_file_is_an_error_that_names_it(folder, name, text):
    (folder / name).write_text(text)
    with pytest.raises(ValueError, match=f"{name} is damaged"):
        load_answers()


def test_a_download_is_cached_and_then_guarded(server, tmp_path):
    assert len(load_answers().train.y) == 1000
    server.shutdown()
    server.server_close()
    assert not load_answers().simulated
    (tmp_path / "cache" / "eedi" / "test_data.csv").write_text("question_id,user_id,is_correct\n1,2,1\n")
    with pytest.raises(ValueError, match="test_data.csv is damaged"):
        load_answers()


def test_a_download_with_the_wrong_checksum_is_an_error(server, folder):
    (folder / "valid_data.csv").write_text("changed")
    with pytest.raises(ConnectionError, match="valid_data.csv"):
        load_answers()


@pytest.mark.parametrize("fault", ["stall", "busy", "cut short", "hang up", "a portal's page"])
def test_a_poor_connection_is_tried_again_and_never_taken_for_none(server, monkeypatch, fault):
    monkeypatch.setattr(eedi, "TIMEOUTS", (5, 0.5))
    server.faults += [fault] * eedi.TRIES
    with pytest.raises(ConnectionError, match="WORKBOOK_OFFLINE"):
        load_answers()
    server.faults += [fault]
    assert not load_answers().simulated and not server.faults


def test_a_server_that_has_answered_once_is_not_an_absent_network(server):
    server.faults.append("the last")
    with pytest.raises(ConnectionError, match="4 tries"):
        load_answers()


def test_offline_gives_a_labelled_stand_in(server):
    server.shutdown()
    server.server_close()
    answers = load_answers()
    assert answers.simulated and "Simulated" in answers.name
    assert answers.train.X["student"].nunique() == 542


def test_an_export_is_split_the_same_way_in_any_row_order(tmp_path):
    table = simulate_class(30, 10).answers
    table.to_csv(tmp_path / "a.csv", index=False)
    table[::-1].to_csv(tmp_path / "b.csv", index=False)
    one, two = load_answers(tmp_path / "a.csv"), load_answers(tmp_path / "b.csv")
    assert one.test.table().equals(two.test.table())
    assert len(pd.concat([one.train.X, one.valid.X, one.test.X]).drop_duplicates()) == 300
    table[:50].to_csv(tmp_path / "small.csv", index=False)
    with pytest.raises(ValueError, match="too small"):
        load_answers(tmp_path / "small.csv")


def test_held_out_labels_change_no_fitted_feature(folder):
    def features():
        answers = load_answers()
        models = [KNN(), IRT(), ResponseGP(answers.subjects), DenoisingAutoencoder(epochs=5, random_state=0)]
        predictions = [model.fit(*answers.train).predict_proba(answers.test.X) for model in models]
        return [*predictions, models[1].items_, models[2].directions_, models[2].scales_, answers.students.fillna(-1)]

    def flip(name):
        pd.read_csv(folder / name).eval("is_correct = 1 - is_correct").to_csv(folder / name, index=False)

    before = features()
    flip("valid_data.csv")
    flip("test_data.csv")
    assert all(map(np.array_equal, before, features()))
    flip("train_data.csv")
    assert not any(map(np.array_equal, before[:5], features()))
