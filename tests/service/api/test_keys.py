from tests.support.api import ok, refusal


def test_a_key_for_a_misspelt_collection_is_refused(server, collection):
    api, misspelt = server.api(), collection.upper()
    ok(api.put(f"/collections/{collection}", json={}))
    door = {"name": "Side", "collection": misspelt}
    assert refusal(api.post("/keys", json=door)) == (422, "invalid_request")
    refused = server.run("keys", "create", "Side", "--collection", misspelt, check=False)
    assert (refused.returncode, refused.stdout, collection in refused.stderr) == (1, "", True)
    ok(api.put(f"/collections/{misspelt}", json={}))
    ok(api.post("/keys", json=door))


def test_a_key_for_a_collection_that_is_yet_to_be_made_comes_with_a_note(server, collection):
    made = server.run("keys", "create", "Side", "--collection", collection)
    assert f"nobody is enrolled in {collection}" in made.stderr
    assert ok(server.api(key=made.stdout.strip()).get("/keys/self"))["collection"] == collection
