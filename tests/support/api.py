"""Plain HTTP calls, so that tests see what any client would."""

import json

import httpx


class Api(httpx.Client):
    """With a `collection`, every request names it."""

    def __init__(self, url, key=None, collection=None, **options):
        headers = {"X-API-Key": key} if key else {}
        super().__init__(base_url=url, headers=headers, timeout=120, trust_env=False, **options)
        self.collection = collection

    def build_request(self, method, url, *, params=None, **options):
        if self.collection and not url.startswith(("/keys", "/collections", "/models")):
            params = {"collection": self.collection, **(params or {})}
        return super().build_request(method, url, params=params, **options)

    def upload(self, path, headers=None, **fields):
        files = {name: value for name, value in fields.items() if isinstance(value, bytes)}
        data = {name: value for name, value in fields.items() if name not in files}
        return self.post(path, files=files, data=data, headers=headers)

    def enrol(self, subject, *images, noses=None, **fields):
        data = {"subject": subject, **fields, **({"noses": json.dumps(noses)} if noses else {})}
        return self.post("/enrol", data=data, files=[("images", image) for image in images])

    def identify(self, image, **fields):
        return self.upload("/identify", image=image, **fields)

    def verify(self, image, **fields):
        return self.upload("/verify", image=image, **fields)

    def names(self):
        return [entry["subject"] for entry in ok(self.get("/subjects"))["items"]]


def ok(response):
    assert response.is_success, f"{response.status_code} {response.text}"
    return response.json() if response.content else None


def refusal(response):
    """The status and code of a problem reply."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    assert response.json()["detail"]
    return response.status_code, response.json()["code"]
