"""Every call of `compreface-sdk`. It needs urllib3<2, so it runs in its own Python."""

import sys
from pathlib import Path

from compreface import CompreFace

domain, port, key = sys.argv[1:]
service = CompreFace(domain, port).init_face_recognition(key)
faces, subjects = service.get_face_collection(), service.get_subjects()

assert subjects.add("Ada") == {"subject": "Ada"}
example = faces.add("ada", "Ada", {"det_prob_threshold": 0.8})
assert faces.list()["faces"] == [example]
assert subjects.update("Ada", "José Ng") == {"updated": True}
assert subjects.list() == {"subjects": ["José Ng"]}

options = {"limit": 0, "prediction_count": 2, "face_plugins": "landmarks,age", "status": True}
(face,) = service.recognize(Path("ada").read_bytes(), options)["result"]
assert face["subjects"][0]["subject"] == "José Ng" and face["subjects"][0]["similarity"] >= 0.6
assert len(face["landmarks"]) == 5
assert service.recognize("stranger")["result"][0]["subjects"][0]["subject"] == "unknown"
assert service.recognize("wall")["code"] == 28
assert faces.verify("ada", example["image_id"])["result"][0]["similarity"] >= 0.6

assert faces.delete(example["image_id"])["subject"] == "José Ng"
faces.add("ada", "José Ng")
assert faces.delete_all("")["code"] == 36
assert faces.delete_all("josé ng") == {"deleted": 1}
assert subjects.list() == {"subjects": []}
subjects.add("José Ng")
assert subjects.delete("#1")["code"] == 42
assert subjects.delete("José Ng") == {"subject": "José Ng"}
subjects.add("Grace")
assert subjects.delete_all() == {"deleted": 1}

(face,) = CompreFace(domain, port).init_face_detection(key).detect("ada", options)["result"]
assert len(face["landmarks"]) == 5
verification = CompreFace(domain, port).init_face_verification(key)
same, other = (verification.verify("ada", each)["result"][0] for each in ("ada", "stranger"))
assert other["face_matches"][0]["similarity"] < 0.4 < 0.6 <= same["face_matches"][0]["similarity"]
print("Every call answered as expected.")
