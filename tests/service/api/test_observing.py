from tests.support.api import ok
from tests.support.faces import photo
from tests.support.server import eventually


def test_a_request_leaves_a_line_and_a_count_but_no_name(server, collection):
    api = server.api(collection)
    ok(api.enrol("Ermintrude", photo(0)))
    ok(api.get("/subjects", params={"subject": "Ermintrude"}))
    api.get("/Ermintrude")
    request_id = api.identify(photo(0)).headers["X-Request-ID"]
    (line,) = eventually(
        lambda: [one for one in server.log() if one.get("request_id") == request_id]
    )
    assert (line["route"], line["status"], line["outcome"]) == ("/identify", 200, "match")
    metrics = api.get("/metrics").text
    assert 'count{method="POST",outcome="match",route="/identify",status="200"}' in metrics
    assert "Ermintrude" not in metrics + server.log_file.read_text()


def test_the_document_describes_bodies_keys_and_problems(server):
    document = ok(server.api(key="").get("/openapi.json"))
    identify = document["paths"]["/identify"]["post"]
    assert list(identify["requestBody"]["content"]) == ["multipart/form-data", "application/json"]
    assert identify["security"]
    assert "application/problem+json" in identify["responses"]["4XX"]["content"]
    assert document["components"]["schemas"]["Candidate"]["properties"]["subject"]["examples"]


def test_the_http_process_loads_no_model_library(server):
    libraries = " ".join(region.path for region in server.process.memory_maps())
    assert [name for name in ("llvmlite", "cv2", "onnxruntime") if name in libraries] == []


def test_compreface_routes_have_their_own_series(server):
    api = server.api()
    paths = ["/subjects", "/api/v1/recognition/subjects"]
    for path in paths:
        ok(api.get(path))
    metrics = api.get("/metrics").text
    assert [path for path in paths if f'route="{path}",status="200"' in metrics] == paths
